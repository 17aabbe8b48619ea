#pragma once

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// Data of a given size in a buffer of its own.
class Slot {
 public:
  Slot(Device& device, std::size_t bytes);

  /// Moves the data and poisons the rest of the buffer. The data is then undefined.
  void place(Placement placement);
  void poison_data();
  /// Throws Fault if something wrote to the rest of the buffer.
  void check_margins(std::string_view name) const;

  Buffer& buffer() const { return *buffer_; }
  std::size_t offset() const { return offset_; }
  std::size_t bytes() const { return bytes_; }

 private:
  Device* device_;
  std::size_t bytes_;
  std::unique_ptr<Buffer> buffer_;
  std::size_t offset_ = 0;
  unsigned char poison_ = 0;
};

}  // namespace kevo::gpu
