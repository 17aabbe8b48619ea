#include "gpu/cuda/launches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "gpu/contract/prelude/tensor_maps.h"
#include "gpu/cuda/kernel_names.hpp"
#include "gpu/sandbox/fault.hpp"

namespace kevo::gpu {
namespace {

using Extent = long long[3];

long long volume(const Extent& extent) {
  return extent[0] * extent[1] * extent[2];
}

bool is_plausible(const Extent& extent) {
  return extent[0] >= 1 && extent[0] < 1LL << 31 && extent[1] >= 1 && extent[1] < 1 << 16 &&
         extent[2] >= 1 && extent[2] < 1 << 16;
}

int attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  check(cuFuncGetAttribute(&value, which, function), "query a kernel");
  return value;
}

}  // namespace

Launches::Launches(const Context& context, const Module& module, const Recording& recording,
                   const std::map<std::string, std::string>& kernels)
    : context_(context),
      recording_(recording),
      plan_(std::make_unique<PlanRecord>(*recording.plan)) {
  if (encode_tensor_maps(*plan_, cuTensorMapEncodeTiled) != CUDA_SUCCESS) {
    throw Fault(
        Verdict::crash,
        "a tensor map is invalid. It needs Hopper or later; an address and strides that are "
        "multiples of 16 bytes; a .box of 1 to 256 on every axis; and an innermost box "
        "whose bytes are a multiple of 16 and, with a swizzle, no more than the swizzle");
  }
  for (int step = 0; step < plan_->step_count; ++step) {
    const std::string& tag = recording.tags[step];
    functions_.push_back(tag.empty() ? nullptr : module.function(kernels.at(tag)));
    if (!tag.empty()) prepare(step);
  }
}

void Launches::refuse(int step, const std::string& why) const {
  const LaunchRecord& launch = plan_->steps[step].launch;
  throw Fault(Verdict::crash,
              fmt::format("the launch of {} (grid {}, block {}, {} bytes of dynamic shared memory, "
                          "cluster {}) is refused: {}",
                          kernel_of_tag(recording_.tags[step]), fmt::join(launch.grid, "x"),
                          fmt::join(launch.block, "x"), launch.shared_bytes,
                          fmt::join(launch.cluster, "x"), why));
}

void Launches::prepare(int step) {
  const StepRecord& record = plan_->steps[step];
  const LaunchRecord& launch = record.launch;
  CUfunction function = functions_[step];
  if (!is_plausible(launch.grid) || !is_plausible(launch.block) || !is_plausible(launch.cluster)) {
    refuse(step, "each extent must be at least 1, and y and z at most 65535");
  }
  const int max_threads = attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (volume(launch.block) > max_threads) {
    refuse(step, fmt::format("with its {} registers and launch bounds, a block may have {} threads",
                             attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS), max_threads));
  }
  const int max_shared = context_.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                         attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (launch.shared_bytes < 0 || launch.shared_bytes > max_shared) {
    refuse(step, fmt::format("it may have {} bytes of dynamic shared memory", max_shared));
  }
  if (launch.shared_bytes > attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {
    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                       static_cast<int>(launch.shared_bytes));
  }
  if (volume(launch.cluster) > 1) {
    cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  }
  // The driver reads as many bytes as the kernel takes, whatever the record claims.
  for (int i = 0; i <= record.argument_count; ++i) {
    std::size_t offset = 0;
    std::size_t bytes = 0;
    if (cuFuncGetParamInfo(function, i, &offset, &bytes) != CUDA_SUCCESS) bytes = 0;
    const bool given = i < record.argument_count;
    if (std::cmp_not_equal(bytes, given ? plan_->arguments[record.first_argument + i].bytes : 0)) {
      refuse(step, "the recorded arguments are not the kernel's parameters");
    }
  }
}

void Launches::enqueue() {
  for (int step = 0; step < plan_->step_count; ++step) {
    const StepRecord& record = plan_->steps[step];
    if (functions_[step] != nullptr) {
      enqueue_launch(step);
    } else {
      check(cuMemsetD8Async(record.zero_at, 0, record.zero_bytes, context_.stream()),
            "zero memory");
    }
  }
}

void Launches::enqueue_launch(int step) {
  const StepRecord& record = plan_->steps[step];
  const auto& [grid, block, cluster, shared_bytes, cooperative, dependent] = record.launch;
  const auto narrow = [](long long value) { return static_cast<unsigned>(value); };
  std::vector<CUlaunchAttribute> attributes;
  if (volume(cluster) > 1) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION});
    attributes.back().value.clusterDim = {narrow(cluster[0]), narrow(cluster[1]),
                                          narrow(cluster[2])};
  }
  if (cooperative != 0) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE});
    attributes.back().value.cooperative = 1;
  }
  if (dependent != 0 && step > 0) {  // the first step must not start before the clock does
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION});
    attributes.back().value.programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig config{narrow(grid[0]),      narrow(grid[1]),
                              narrow(grid[2]),      narrow(block[0]),
                              narrow(block[1]),     narrow(block[2]),
                              narrow(shared_bytes), context_.stream(),
                              attributes.data(),    static_cast<unsigned>(attributes.size())};
  std::vector<void*> arguments(record.argument_count);
  for (int i = 0; i < record.argument_count; ++i) {
    arguments[i] = plan_->data + plan_->arguments[record.first_argument + i].offset;
  }
  const CUresult result = cuLaunchKernelEx(&config, functions_[step], arguments.data(), nullptr);
  if (result != CUDA_SUCCESS) refuse(step, gpu::describe(result));
}

void Launches::describe(Resources& resources) const {
  resources = {.workspace_bytes = plan_->workspace_bytes,
               .instructions = resources.instructions,
               .compiler_notes = resources.compiler_notes};
  const auto raise = [](auto& most, long long value) {
    most = std::max(most, static_cast<std::remove_reference_t<decltype(most)>>(value));
  };
  for (int step = 0; step < plan_->step_count; ++step) {
    CUfunction function = functions_[step];
    if (function == nullptr) continue;
    const LaunchRecord& launch = plan_->steps[step].launch;
    ++resources.launches;
    raise(resources.registers, attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS));
    raise(resources.spill_bytes, attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
    raise(resources.shared_bytes,
          launch.shared_bytes + attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    raise(resources.cluster_blocks, volume(launch.cluster));
    raise(resources.cluster_blocks, attribute(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH));
    if (volume(launch.grid) * volume(launch.block) < resources.blocks * resources.block_threads) {
      continue;
    }
    resources.blocks = volume(launch.grid);
    resources.block_threads = static_cast<int>(volume(launch.block));
    int resident = 0;
    cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, resources.block_threads,
                                                launch.shared_bytes);
    resources.occupancy = 1.0 * resident * resources.block_threads /
                          context_.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  }
}

}  // namespace kevo::gpu
