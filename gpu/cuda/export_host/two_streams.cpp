#include "gpu/cuda/export_host/two_streams.hpp"

namespace kevo::gpu {
namespace {

void order_after(CUstream later, CUstream earlier, CUevent event) {
  // What fails here is a kernel that has crashed, which the wait for the main stream reports.
  cuEventRecord(event, earlier);
  cuStreamWaitEvent(later, event, 0);
}

}  // namespace

TwoStreams::TwoStreams(Gpu& gpu, void* entry)
    : gpu_(gpu), entry_(reinterpret_cast<LibraryProgram::Entry>(entry)) {
  for (CUstream& stream : streams_) {
    check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
  }
  check(cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING), "create an event");
}

void TwoStreams::run(std::span<const Call> calls) {
  if (calls.size() != streams_.size()) throw Error("two streams take two calls");
  gpu_.expose(calls, {});
  const std::array args{args_with_addresses(calls[0]), args_with_addresses(calls[1])};
  CUstream main = gpu_.context().stream();
  // The main stream is held until both have queued their work, so the two start together.
  const auto enqueue = [&] {
    for (CUstream stream : streams_) order_after(stream, main, event_);
    std::array<const char*, 2> failures{};
    threads_.run(
        [&](int thread) { failures[thread] = entry_(args[thread].data(), streams_[thread]); });
    for (CUstream stream : streams_) order_after(main, stream, event_);
    for (const char* failure : failures) {
      if (failure != nullptr) throw Fault(Verdict::crash, failure);
    }
  };
  try {
    gpu_.time_bare(enqueue, 2 * calls[0].seconds);
  } catch (const Fault& fault) {
    if (fault.verdict() != Verdict::timeout) throw;
    throw Fault(Verdict::timeout,
                "two calls on different streams did not finish. Blocks that wait for each other "
                "need .cooperative = true, since another kernel may hold the multiprocessors");
  }
  if (threads_.changed_float_mode()) throw Fault(Verdict::forbidden, float_mode_fault);
}

}  // namespace kevo::gpu
