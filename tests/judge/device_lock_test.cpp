#include "gpu/judge/device_lock.hpp"

#include <catch2/catch.hpp>
#include <future>
#include <thread>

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

TEST_CASE_METHOD(ThreeJudges, "a judge waits to time until a long step ends, and holds up nobody") {
  const auto verifying = first.for_verifying();
  const std::future<void> timing = time_with(second);
  CHECK(waits(timing));
  verify_with(third).get();
  CHECK(waits(timing));
  const auto waiting = first.released();
  timing.wait();
}

TEST_CASE_METHOD(ThreeJudges, "a judge gets to time while others verify without a break") {
  const auto keep_verifying = [](const std::stop_token& stop, DeviceLock* lock) {
    while (!stop.stop_requested()) {
      const auto held = lock->for_verifying();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  };
  const std::jthread one(keep_verifying, &first);
  const std::jthread another(keep_verifying, &second);
  CHECK(time_with(third).wait_for(std::chrono::minutes(1)) == std::future_status::ready);
}

}  // namespace kevo::test
