// The parent's side of kevo-runner. The child is stopped whenever the clock is not running, so the
// parent can put the inputs in place, and read the outputs, with none of its code able to act.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gpu/contract/units.hpp"
#include "util/process.hpp"

namespace kevo::gpu {

/// Zeroed memory that a runner can map.
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t bytes);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  std::span<unsigned char> bytes() const { return bytes_; }
  const Descriptor& file() const { return file_; }

 private:
  Descriptor file_;
  std::span<unsigned char> bytes_;
};

struct RunnerRegion {
  std::string name;
  const SharedMemory* memory = nullptr;  ///< With none, the pointer is null.
  std::size_t data_offset = 0;
  std::size_t data_bytes = 0;
  bool writable = false;
};

struct RunnerJob {
  std::string_view library;  ///< The image of a shared library.
  std::string entry = entry_symbol;
  std::vector<RunnerRegion> regions;
  std::string args;
  bool trusted = false;  ///< The user's own code: not confined, and given our environment.
  bool allow_unconfined = false;
  bool rehearses = false;
  bool repeats = false;  ///< Each call is a RepeatStep.
  double seconds = 0;    ///< The limit on processor time for loading, and again for the call.
};

/// Both steps throw Fault for what the library does wrong, and Error for anything else.
class Runner {
 public:
  /// Returns once the library is loaded and the child has stopped.
  explicit Runner(const RunnerJob& job);

  /// Calls the entry once, and returns the milliseconds until the child stopped again.
  double call() { return proceed(); }

  pid_t process_id() const { return child_->id(); }
  std::string printed() const;

 private:
  /// Lets the child run to its next stop, and times that.
  double proceed();
  void wait_for_stop();
  [[noreturn]] void throw_death(int wait_status) const;

  double seconds_;
  double cpu_limit_;  ///< The child's processor time at which this step has taken too long.
  Descriptor output_;
  std::unique_ptr<Process> child_;
};

}  // namespace kevo::gpu
