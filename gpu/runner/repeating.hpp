#pragma once

#include <span>

#include "gpu/sandbox/repeat_step.hpp"
#include "gpu/sandbox/thread_pair.hpp"

namespace kevo::gpu {

using Entry = void (*)(const void* args);

/// Calls a library from two threads, a step at a time.
class Repeater {
 public:
  /// Must come before the process gives up making threads, and before it loads the library.
  explicit Repeater(bool confined);

  void run(RepeatStep& step, std::span<char* const> arenas, Entry entry);

 private:
  ThreadPair threads_;
};

}  // namespace kevo::gpu
