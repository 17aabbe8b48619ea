#include "gpu/cuda/gpu.hpp"

#include <algorithm>
#include <cstring>

namespace kevo {
/// judge_kernels.fatbin
const Files& judge_kernel_images();
}  // namespace kevo

namespace kevo::gpu {

namespace {

std::vector<Operand> present_operands(std::span<const Call> calls) {
  std::vector<Operand> present;
  for (const Call& call : calls) {
    std::ranges::copy_if(call.operands, std::back_inserter(present),
                         [](const Operand& operand) { return operand.span.buffer != nullptr; });
  }
  return present;
}

}  // namespace

Gpu::Gpu()
    : memory_(context_),
      kernels_(context_, judge_kernel_images().begin()->second),
      flush_(memory_, std::size_t{2} * context_.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)) {
  check(cuEventCreate(&start_, CU_EVENT_DEFAULT), "create an event");
  check(cuEventCreate(&stop_, CU_EVENT_DEFAULT), "create an event");
  void* flag = nullptr;
  check(cuMemHostAlloc(&flag, sizeof(int), CU_MEMHOSTALLOC_DEVICEMAP), "pin host memory");
  released_ = static_cast<int*>(flag);
}

std::map<DeviceBuffer*, Access> Gpu::expose(std::span<const Call> calls,
                                            const std::vector<DeviceBuffer*>& workspaces) {
  std::map<DeviceBuffer*, Access> exposed;
  for (const Operand& operand : present_operands(calls)) {
    exposed[&DeviceBuffer::of(*operand.span.buffer)] =
        operand.writable ? Access::write : Access::read;
  }
  for (DeviceBuffer* workspace : workspaces) exposed[workspace] = Access::write;
  std::map<DeviceBuffer*, Access> with_flush = exposed;
  with_flush[&flush_] = Access::write;  // wiped before every run, so it can carry nothing over
  memory_.expose_only(with_flush);
  return exposed;
}

double Gpu::time(std::span<const Call> calls, const std::vector<DeviceBuffer*>& workspaces,
                 const std::function<void()>& enqueue) {
  const Call& call = calls.front();
  const std::map<DeviceBuffer*, Access> exposed = expose(calls, workspaces);
  const int shared_bytes =
      context_.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  CUfunction poison_shared = kernel("kevo_judge_poison_shared");
  check(cuFuncSetAttribute(poison_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           shared_bytes),
        "claim all shared memory");
  launch(context_, poison_shared,
         {2U * context_.multiprocessors(), 1024, static_cast<unsigned>(shared_bytes)},
         shared_bytes / 4, 0x01010101U * poison_for(call.placement));
  prepare_caches(calls, exposed);
  const auto enqueue_all = [&] {
    enqueue();
    for (int run = 1; run < call.repeats; ++run) {
      *released_ = 1;  // a held stream has no room for them all
      enqueue();
    }
  };
  return time_bare(enqueue_all, call.seconds) / call.repeats;
}

void Gpu::prepare_caches(std::span<const Call> calls,
                         const std::map<DeviceBuffer*, Access>& exposed) {
  const Call& call = calls.front();
  if (call.timed) {
    cuCtxResetPersistingL2Cache();  // not every GPU has any
    for (const auto& [buffer, access] : exposed) {
      launch(context_, kernel("kevo_judge_demote"), full_grid(), buffer->address(),
             buffer->bytes() / 128);
    }
  }
  check(cuMemsetD32Async(flush_.address(), 0, flush_.bytes() / 4, context_.stream()), "flush L2");
  if (call.cache == CacheState::cold) return;
  for (const Operand& operand : present_operands(calls)) {
    const Span& span = operand.span;
    launch(context_, kernel("kevo_judge_touch"), full_grid(),
           DeviceBuffer::of(*span.buffer).address() + span.offset, (span.bytes() + 31) / 32);
  }
}

double Gpu::time_bare(const std::function<void()>& enqueue, double seconds) {
  // The stream is held until all is queued, so that the host's launch costs stay off the clock.
  *released_ = 0;
  launch(context_, kernel("kevo_judge_block"), {}, released_);
  check(cuEventRecord(start_, context_.stream()), "record an event");
  try {
    enqueue();
  } catch (...) {
    *released_ = 1;
    context_.await_kernel(seconds);
    throw;
  }
  const CUresult stopped = cuEventRecord(stop_, context_.stream());
  *released_ = 1;
  context_.await_kernel(seconds);
  check(stopped, "record an event");
  float ms = 0;
  check(cuEventElapsedTime(&ms, start_, stop_), "read the timer");
  return ms;
}

std::string args_with_addresses(const Call& call) {
  std::string args = call.args;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Span& span = call.operands[i].span;
    if (span.buffer == nullptr) continue;
    const CUdeviceptr address = DeviceBuffer::of(*span.buffer).address() + span.offset;
    std::memcpy(args.data() + i * sizeof address, &address, sizeof address);
  }
  return args;
}

}  // namespace kevo::gpu
