#pragma once

#include <fpu_control.h>

#include <atomic>
#include <barrier>
#include <cstdint>
#include <functional>
#include <thread>

namespace kevo::gpu {

inline constexpr const char* float_mode_fault =
    "it changes the floating-point mode of its caller's thread, such as the rounding or the "
    "flushing of subnormals";

/// The calling thread and one more, which lasts as long as the process, as a caller's threads do.
class ThreadPair {
 public:
  ThreadPair() {
    std::thread([this] {
      while (true) take_part(1);
    }).detach();
  }

  /// Starts `work(0)` here and `work(1)` on the other thread together, and waits for both. It must
  /// not throw.
  void run(const std::function<void(int)>& work) {
    work_ = &work;
    take_part(0);
  }

  /// Whether any work has ended in another mode than the one in which the pair was made.
  bool changed_float_mode() const { return changed_float_mode_; }

 private:
  /// This thread's rounding, flushing of subnormals and traps.
  static std::uint64_t float_mode() {
    fpu_control_t control = 0;
    _FPU_GETCW(control);
#ifdef __x86_64__
    constexpr unsigned exception_flags = 0x3F;
    return std::uint64_t{control} << 32U | (__builtin_ia32_stmxcsr() & ~exception_flags);
#else
    return control;
#endif
  }

  void take_part(int thread) {
    meeting_.arrive_and_wait();
    (*work_)(thread);
    if (float_mode() != first_float_mode_) changed_float_mode_ = true;
    meeting_.arrive_and_wait();
  }

  std::barrier<> meeting_{2};
  const std::function<void(int)>* work_ = nullptr;
  std::uint64_t first_float_mode_ = float_mode();
  std::atomic<bool> changed_float_mode_ = false;
};

}  // namespace kevo::gpu
