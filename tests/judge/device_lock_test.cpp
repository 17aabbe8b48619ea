#include "gpu/judge/device_lock.hpp"

#include <catch2/catch.hpp>
#include <future>

#include "util/files.hpp"

namespace kevo::test {
namespace {

using gpu::DeviceLock;

struct ThreeJudges {
  ScratchFolder folder;
  DeviceLock first{folder.path() / "locks/gpu"};
  DeviceLock second{folder.path() / "locks/gpu"};
  DeviceLock third{folder.path() / "locks/gpu"};
};

std::future<void> verify_with(DeviceLock& lock) {
  return std::async(std::launch::async, [&lock] { const auto held = lock.for_verifying(); });
}

std::future<void> time_with(DeviceLock& lock) {
  return std::async(std::launch::async, [&lock] { const auto held = lock.for_timing(); });
}

bool waits(const std::future<void>& work) {
  return work.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout;
}

}  // namespace

TEST_CASE_METHOD(ThreeJudges, "judges verify side by side, and wait for one that times") {
  const auto verifying = first.for_verifying();
  verify_with(second).get();
  std::future<void> other;
  {
    const auto timing = first.for_timing();
    const auto inner = first.for_verifying();
    other = verify_with(second);
    CHECK(waits(other));
  }
  other.get();
}

TEST_CASE_METHOD(ThreeJudges, "a judge that is about to time goes ahead of later verifications") {
  const auto verifying = first.for_verifying();
  const std::future<void> timing = time_with(second);
  CHECK(waits(timing));
  const std::future<void> later = verify_with(third);
  CHECK(waits(later));
  const auto waiting = first.released();
  timing.wait();
  later.wait();
}

}  // namespace kevo::test
