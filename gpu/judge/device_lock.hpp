// Lets several judges share a GPU. Any number may verify at once, and one that times has it alone.
#pragma once

#include <filesystem>

#include "util/descriptor.hpp"

namespace kevo::gpu {

class DeviceLock {
 public:
  enum class Mode { none, shared, exclusive };

  /// Goes back to the earlier mode when it ends.
  class [[nodiscard]] Scope {
   public:
    Scope(DeviceLock& lock, Mode mode) : lock_(lock), earlier_(lock.mode_) { lock.change(mode); }
    ~Scope() { lock_.change(earlier_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    DeviceLock& lock_;
    Mode earlier_;
  };

  /// One that never waits.
  DeviceLock() = default;
  /// Shared with all who name this file. It never waits if the file cannot be made or locked.
  explicit DeviceLock(const std::filesystem::path& file);

  Scope for_verifying() { return {*this, mode_ == Mode::none ? Mode::shared : mode_}; }
  Scope for_timing() { return {*this, Mode::exclusive}; }
  /// For waiting on another process, which may need the device.
  Scope released() { return {*this, Mode::none}; }

 private:
  void change(Mode mode);

  Descriptor file_;
  Mode mode_ = Mode::none;
};

}  // namespace kevo::gpu
