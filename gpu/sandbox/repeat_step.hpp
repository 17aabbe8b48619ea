// What a worker and a kevo-runner that repeats calls say to each other, in shared memory. The
// runner's regions are this, and then each thread's arena.
#pragma once

#include <cstdint>

#include "gpu/sandbox/runner_manifest.hpp"

namespace kevo::gpu {

struct RepeatStep {
  static constexpr int max_threads = 2;
  static constexpr std::uint64_t null_pointer = ~std::uint64_t{0};

  /// The arena starts with the `written_bytes` that a call may write. A copy of what they hold
  /// before a call follows, and then a copy of what they held after the last step.
  struct Thread {
    std::uint64_t written_bytes;
    int max_calls;
    int pointer_count;
    std::uint64_t offsets[RunnerManifest::max_regions];  ///< Of the first pointers of Args.
    alignas(8) unsigned char args[sizeof RunnerManifest::args];

    int calls_made;
  };

  bool preparing;  ///< Calls `prepare_symbol`.
  int thread_count;
  /// A thread calls again while it gets the results of the last step, up to this and its max_calls.
  /// So every result is either one that the worker has seen, or is left for it to see.
  double max_seconds;
  Thread threads[max_threads];

  std::int64_t heap_bytes;  ///< In use after the step.
  bool changed_float_mode;
};

}  // namespace kevo::gpu
