#pragma once

#include <vector>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// The judge's own memory. A kernel sees only copies of it, in another process.
class HostBuffer : public Buffer {
 public:
  HostBuffer(std::size_t bytes, std::int64_t& held) : data_(bytes), held_(held) {
    held_ += std::ssize(data_);
  }
  ~HostBuffer() override { held_ -= std::ssize(data_); }
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;

  std::size_t bytes() const override { return data_.size(); }

  static unsigned char* data_of(Buffer& buffer) {
    return static_cast<HostBuffer&>(buffer).data_.data();
  }

 private:
  std::vector<unsigned char> data_;
  std::int64_t& held_;
};

}  // namespace kevo::gpu
