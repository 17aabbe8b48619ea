// Device memory that can be taken out of a kernel's reach, made read-only, and guarded.
#pragma once

#include <set>

#include "gpu/cuda/driver.hpp"
#include "gpu/judge/device.hpp"
#include "util/process.hpp"

namespace kevo::gpu {

enum class Access { none, read, write };

class Memory;

class DeviceBuffer : public Buffer {
 public:
  DeviceBuffer(Memory& memory, std::size_t bytes);
  /// Another process's buffer of that size.
  DeviceBuffer(Memory& memory, const Descriptor& shared, std::size_t bytes);
  ~DeviceBuffer() override;
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;

  static DeviceBuffer& of(Buffer& buffer) { return static_cast<DeviceBuffer&>(buffer); }

  std::size_t bytes() const override { return bytes_; }
  /// Never changes, whatever the access.
  CUdeviceptr address() const;
  /// Never used again in this process.
  std::uint64_t serial() const { return serial_; }

  void set_access(Access access);
  /// The address, with at least that access.
  CUdeviceptr open(Access access);

  /// For another process to map.
  Descriptor share() const;

 private:
  void reserve_addresses();

  Memory& memory_;
  std::size_t bytes_;
  std::uint64_t serial_;
  CUmemGenericAllocationHandle handle_ = 0;
  CUdeviceptr reserved_ = 0;
  Access access_ = Access::none;
};

class Memory {
 public:
  explicit Memory(Context& context);

  std::size_t granule() const { return granule_; }
  /// What was free at the start, less what contexts, baselines and local memory may come to need.
  std::int64_t capacity() const { return capacity_; }
  /// Notes how much of the device is in use, and returns the most so far.
  std::int64_t note_peak();

  /// Unmaps every buffer but these, which get exactly the access given.
  void expose_only(const std::map<DeviceBuffer*, Access>& exposed);

 private:
  friend class DeviceBuffer;

  Context& context_;
  CUmemAllocationProp properties_{};
  std::size_t granule_ = 0;
  std::int64_t capacity_ = 0;
  std::int64_t peak_ = 0;
  std::uint64_t allocations_ = 0;
  std::set<DeviceBuffer*> buffers_;
};

}  // namespace kevo::gpu
