#pragma once

#include <functional>

#include "gpu/cuda/memory.hpp"

namespace kevo::gpu {

/// What the CUDA device and its programs share: the context, the memory, the judge's own kernels,
/// and the one way in which anything is timed.
class Gpu {
 public:
  Gpu();

  Context& context() { return context_; }
  const Context& context() const { return context_; }
  Memory& memory() { return memory_; }

  /// One of judge_kernels.cu.
  CUfunction kernel(const std::string& name) const { return kernels_.function(name); }
  /// For a kernel that strides over its indices.
  Grid full_grid() const { return {8U * context_.multiprocessors(), 256}; }

  /// Leaves only the calls' tensors and these workspaces mapped, and returns them.
  std::map<DeviceBuffer*, Access> expose(std::span<const Call> calls,
                                         const std::vector<DeviceBuffer*>& workspaces);

  /// Times what `enqueue` puts on the stream for all these calls, with only that memory
  /// mapped, shared memory poisoned, and L2 as they ask. Throws Fault if that work fails.
  double time(std::span<const Call> calls, const std::vector<DeviceBuffer*>& workspaces,
              const std::function<void()>& enqueue);

  /// Times the judge's own work, with memory and caches as they are.
  double time_bare(const std::function<void()>& enqueue, double seconds = 10);

 private:
  void prepare_caches(std::span<const Call> calls, const std::map<DeviceBuffer*, Access>& exposed);

  Context context_;
  Memory memory_;
  Module kernels_;
  DeviceBuffer flush_;
  CUevent start_ = nullptr;
  CUevent stop_ = nullptr;
  volatile int* released_ = nullptr;
};

/// The bytes of Args, with the tensors' addresses.
std::string args_with_addresses(const Call& call);

}  // namespace kevo::gpu
