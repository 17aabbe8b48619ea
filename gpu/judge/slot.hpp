#pragma once

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// Data of a given size in a buffer of its own.
class Slot {
 public:
  /// Aligned as a tensor usually is.
  Slot(Device& device, std::size_t bytes);
  Slot(Device& device, std::size_t bytes, std::size_t alignment);

  /// Moves the data and poisons the rest of the buffer. The data is then undefined.
  void place(Placement placement);
  void poison_data();
  /// Throws Fault if something wrote to the rest of the buffer.
  void check_margins(std::string_view name) const;
  /// The same for the gaps between the elements of the tensor that it holds.
  void check_gaps(const Span& tensor, std::string_view name) const;

  Buffer& buffer() const { return *buffer_; }
  std::size_t offset() const { return offset_; }
  std::size_t bytes() const { return bytes_; }

 private:
  Device* device_;
  std::size_t bytes_;
  std::size_t alignment_;
  std::unique_ptr<Buffer> buffer_;
  std::size_t offset_ = 0;
  unsigned char poison_ = 0;
};

}  // namespace kevo::gpu
