#pragma once

#include "gpu/cuda/gpu.hpp"

namespace kevo::gpu {

/// A symbol of a shared library, which is loaded into this process once and for good. Throws Error.
void* library_symbol(const std::string& image, const std::string& name);

/// Host code that queues work on a stream, called in this process: a baseline in the worker, or an
/// export in its sandbox.
class LibraryProgram : public Program {
 public:
  using Entry = const char* (*)(const void* args, CUstream stream);

  /// `entry` has the form of `cuda_baseline_symbol`.
  LibraryProgram(Gpu& gpu, void* entry) : gpu_(gpu), entry_(reinterpret_cast<Entry>(entry)) {}

  double run(const Call& call) override;
  /// In a graph; or, for code that cannot be captured, back to back as it would have to run.
  double run_batch(std::span<const Call> calls) override;

 private:
  void enqueue(std::span<const Call> calls);

  Gpu& gpu_;
  Entry entry_;
  bool has_run_ = false;
  bool capturable_ = true;
};

}  // namespace kevo::gpu
