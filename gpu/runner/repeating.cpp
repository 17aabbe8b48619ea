#include "gpu/runner/repeating.hpp"

#include <malloc.h>

#include <cstring>

#include "gpu/sandbox/confinement.hpp"
#include "util/clock.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

void repeat_call(const RepeatStep& step, RepeatStep::Thread& thread, char* arena, Entry entry) {
  for (int i = 0; i < thread.pointer_count; ++i) {
    const char* data =
        thread.offsets[i] == RepeatStep::null_pointer ? nullptr : arena + thread.offsets[i];
    std::memcpy(thread.args + i * sizeof data, static_cast<const void*>(&data), sizeof data);
  }
  const std::size_t bytes = thread.written_bytes;
  const Deadline deadline = seconds_from_now(step.max_seconds);
  do {
    std::memcpy(arena, arena + bytes, bytes);
    entry(thread.args);
  } while (++thread.calls_made < thread.max_calls && Clock::now() < deadline &&
           std::memcmp(arena, arena + 2 * bytes, bytes) == 0);
}

}  // namespace

Repeater::Repeater(bool confined) {
  mallopt(M_ARENA_MAX, 1);  // shrinking a second arena reads a file, which the sandbox forbids
  threads_.run([&](int thread) {
    if (confined && thread != 0) allow_only_computing(Phase::running);
  });
}

void Repeater::run(RepeatStep& step, std::span<char* const> arenas, Entry entry) {
  threads_.run([&](int index) {
    if (index < step.thread_count) repeat_call(step, step.threads[index], arenas[index], entry);
  });
  step.changed_float_mode = threads_.changed_float_mode();
  step.heap_bytes = heap_bytes_in_use();
}

}  // namespace kevo::gpu
