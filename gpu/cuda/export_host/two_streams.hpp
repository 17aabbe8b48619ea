#pragma once

#include <array>

#include "gpu/cuda/library_program.hpp"
#include "gpu/sandbox/thread_pair.hpp"

namespace kevo::gpu {

/// Two threads, each with a stream of its own. It lasts as long as the process.
class TwoStreams {
 public:
  /// `entry` has the form of `cuda_baseline_symbol`.
  TwoStreams(Gpu& gpu, void* entry);

  /// Makes two calls at once, one from each thread, and waits for them. Throws Fault.
  void run(std::span<const Call> calls);

 private:
  Gpu& gpu_;
  LibraryProgram::Entry entry_;
  ThreadPair threads_;
  std::array<CUstream, 2> streams_{};
  CUevent event_ = nullptr;
};

}  // namespace kevo::gpu
