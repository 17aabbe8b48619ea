#include "gpu/cuda/memory.hpp"

#include <fmt/format.h>

#include <bit>
#include <fstream>
#include <limits>

#include "util/error.hpp"
#include "util/numbers.hpp"

namespace kevo::gpu {
namespace {

/// Address space only, so it can be wide enough for an index that is many rows out.
constexpr std::size_t guard_bytes = std::size_t{256} << 20U;
constexpr std::int64_t headroom_bytes = std::int64_t{1} << 30U;

/// What Linux could hand out, which includes the page cache.
std::size_t available_system_bytes() {
  std::ifstream table("/proc/meminfo");
  std::size_t kibibytes = 0;
  for (std::string word; table >> word;) {
    if (word == "MemAvailable:") table >> kibibytes;
  }
  return kibibytes << 10U;
}

/// What the user lets the judge take of a GPU that it shares.
std::size_t allowed_bytes() {
  const char* setting = std::getenv("KEVO_GPU_MEMORY_GIB");
  if (setting == nullptr) return std::numeric_limits<std::size_t>::max();
  const unsigned gib = parse_number<unsigned>(setting).value_or(0);
  if (gib < 2) throw Error("KEVO_GPU_MEMORY_GIB must be a whole number, and at least 2");
  return std::size_t{gib} << 30U;
}

}  // namespace

DeviceBuffer::DeviceBuffer(Memory& memory, std::size_t bytes)
    : memory_(memory),
      bytes_((bytes + memory.granule() - 1) / memory.granule() * memory.granule()),
      serial_(++memory.allocations_) {
  check(cuMemCreate(&handle_, bytes_, &memory.properties_, 0),
        fmt::format("allocate {} MiB on the GPU", bytes_ >> 20U));
  reserve_addresses();
}

DeviceBuffer::DeviceBuffer(Memory& memory, const Descriptor& shared, std::size_t bytes)
    : memory_(memory), bytes_(bytes), serial_(++memory.allocations_) {
  check(cuMemImportFromShareableHandle(&handle_, std::bit_cast<void*>(std::intptr_t{shared.get()}),
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
        "take shared GPU memory");
  reserve_addresses();
}

void DeviceBuffer::reserve_addresses() {
  const CUresult reserved = cuMemAddressReserve(&reserved_, bytes_ + 2 * guard_bytes, 0, 0, 0);
  if (reserved != CUDA_SUCCESS) cuMemRelease(handle_);
  check(reserved, "reserve GPU addresses");
  memory_.buffers_.insert(this);
  memory_.note_peak();
}

DeviceBuffer::~DeviceBuffer() {
  memory_.buffers_.erase(this);
  if (memory_.context_.is_lost()) return;
  cuStreamSynchronize(memory_.context_.stream());
  if (access_ != Access::none) cuMemUnmap(address(), bytes_);
  cuMemAddressFree(reserved_, bytes_ + 2 * guard_bytes);
  cuMemRelease(handle_);
}

CUdeviceptr DeviceBuffer::address() const {
  return reserved_ + guard_bytes;
}

void DeviceBuffer::set_access(Access access) {
  if (access == access_) return;
  if (access_ != Access::none) {
    memory_.context_.synchronise();
    check(cuMemUnmap(address(), bytes_), "unmap GPU memory");
    access_ = Access::none;
  }
  if (access == Access::none) return;
  const CUmemAccessDesc rights{
      memory_.properties_.location,
      access == Access::write ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_READ};
  check(cuMemMap(address(), bytes_, 0, handle_, 0), "map GPU memory");
  access_ = access;
  check(cuMemSetAccess(address(), bytes_, &rights, 1), "protect GPU memory");
}

CUdeviceptr DeviceBuffer::open(Access access) {
  set_access(std::max(access_, access));
  return address();
}

Descriptor DeviceBuffer::share() const {
  int descriptor = -1;
  check(cuMemExportToShareableHandle(&descriptor, handle_, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                     0),
        "share GPU memory with another process");
  return Descriptor(descriptor);
}

Memory::Memory(Context& context) : context_(context) {
  properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties_.location = {CU_MEM_LOCATION_TYPE_DEVICE, context.device()};
  if (context.attribute(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) != 0) {
    properties_.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  }
  check(cuMemGetAllocationGranularity(&granule_, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
        "use virtual memory on this GPU");
  std::size_t free = 0;
  std::size_t total = 0;
  check(cuMemGetInfo(&free, &total), "read the GPU's free memory");
  // Where the GPU shares the system's memory, the driver counts the page cache as used.
  if (context.attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0)
    free = std::max(free, available_system_bytes());
  capacity_ = static_cast<std::int64_t>(std::min(free, allowed_bytes())) - headroom_bytes;
}

std::int64_t Memory::note_peak() {
  std::size_t free = 0;
  std::size_t total = 0;
  cuMemGetInfo(&free, &total);
  return peak_ = std::max(peak_, static_cast<std::int64_t>(total - free));
}

void Memory::expose_only(const std::map<DeviceBuffer*, Access>& exposed) {
  for (DeviceBuffer* buffer : buffers_) {
    const auto found = exposed.find(buffer);
    buffer->set_access(found != exposed.end() ? found->second : Access::none);
  }
}

}  // namespace kevo::gpu
