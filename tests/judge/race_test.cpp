// Confirmation's statistics, on simulated timings.
#include "gpu/judge/race.hpp"

#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "gpu/judge/statistics.hpp"
#include "gpu/judge/throttling.hpp"

namespace kevo::test {
namespace {

/// 1% noise, a drift of 3% either way, and one sample in twenty up to three times as slow.
class NoisyDevice {
 public:
  explicit NoisyDevice(std::uint64_t seed) : random_(seed) {}

  gpu::Contestant kernel_of(double true_ms) {
    return [this, true_ms](std::size_t) {
      const double drift = 1 + 0.03 * std::sin(elapsed_ms_ / 100);
      const double outlier = uniform_(random_) < 0.05 ? 1 + 2 * uniform_(random_) : 1;
      const double ms = true_ms * drift * outlier * (1 + noise_(random_));
      elapsed_ms_ += ms;
      return ms;
    };
  }

  Confirmation race(const gpu::Contestants& contestants, const std::vector<Case>& cases = {{}}) {
    return gpu::run_race(contestants, cases, random_(), [this] { return elapsed_ms_ / 1e3; });
  }

  int crowns(int races, double champion_ms) {
    int count = 0;
    for (int i = 0; i < races; ++i)
      count += race({kernel_of(1), kernel_of(champion_ms)}).crowned ? 1 : 0;
    return count;
  }

 private:
  std::mt19937_64 random_;
  std::uniform_real_distribution<double> uniform_;
  std::normal_distribution<double> noise_{0, 0.01};
  double elapsed_ms_ = 0;
};

TEST_CASE("an equal kernel is crowned at most once in a thousand races") {
  const int crowns = NoisyDevice(Catch::rngSeed()).crowns(3000, 1);
  CHECK(crowns <= 3);
}

TEST_CASE("a kernel that is 2% faster is crowned 99 times in a hundred") {
  const int crowns = NoisyDevice(Catch::rngSeed()).crowns(1000, 1.02);
  CHECK(crowns >= 990);
}

TEST_CASE("a race weights its cases, and names the worst") {
  NoisyDevice device(Catch::rngSeed());
  const std::array baseline{device.kernel_of(4), device.kernel_of(0.5)};
  const Confirmation result =
      device.race({.challenger = device.kernel_of(1),
                   .baselines = {[&](std::size_t c) { return baseline.at(c)(c); }}},
                  {{.weight = 3}, {.weight = 1}});
  CHECK(result.crowned);
  CHECK_FALSE(result.gain.has_value());
  CHECK(result.speedup.value == Approx(3.125).epsilon(0.05));
  CHECK(result.speedup.low < result.speedup.value);
  CHECK(result.speedup.value < result.speedup.high);
  CHECK(result.worst_case_speedup == Approx(0.5).epsilon(0.05));
}

TEST_CASE("the fastest baseline is the one to beat") {
  NoisyDevice device(Catch::rngSeed());
  const Confirmation result = device.race(
      {.challenger = device.kernel_of(1), .baselines = {device.kernel_of(4), device.kernel_of(2)}});
  CHECK(result.speedup.value == Approx(2).epsilon(0.05));
  CHECK(result.baselines.at(0).speedup.value == Approx(4).epsilon(0.05));
}

gpu::Contestant taking(std::vector<double> ms) {
  return [ms = std::move(ms)](std::size_t c) { return ms.at(c); };
}

TEST_CASE("each case has its own fastest baseline, and a baseline runs only its own cases") {
  const Confirmation result = NoisyDevice(0).race(
      {.challenger = taking({1, 2}),
       .baselines = {taking({8, 3}), taking({2}), taking({9, 9})},
       .labels = {{.name = "whole"}, {.name = "part", .cases = {0}}, {.name = "slow"}}},
      std::vector<Case>(2));
  CHECK(result.baseline == "the faster of whole and part");
  CHECK(result.baseline_ms == Approx(2.5));
  CHECK(result.speedup.value == Approx(2.5 / 1.5));
  CHECK(result.worst_case_speedup == Approx(1.5));
  CHECK(result.cases.at(0).baseline == "part");
  CHECK(result.cases.at(1).baseline == "whole");
  CHECK(result.baselines.at(0).speedup.value == Approx(5.5 / 1.5));
  CHECK(result.baselines.at(1).time_ms == Approx(2));
  CHECK(result.baselines.at(1).speedup.value == Approx(2));
}

/// Its clock is `clocks` until it has paused for `recovery` seconds, and then at full speed.
struct HotDevice {
  nvml::Clocks clocks;
  double recovery = 0;
  double paused = 0;

  bool is_hot() const { return paused < recovery; }
  gpu::ThrottleWatch watch(double patience) {
    return {[this] { return is_hot() ? clocks : nvml::Clocks{1980, 1980, false}; },
            [this](double seconds) { paused += seconds; }, patience};
  }
};

TEST_CASE("a sample is repeated only if power or heat has brought the clock down") {
  const auto repeats = [](nvml::Clocks clocks) {
    return HotDevice{clocks, 1}.watch(1).must_repeat();
  };
  CHECK(repeats({1400, 1980, true}));
  CHECK_FALSE(repeats({1950, 1980, true}));
  CHECK_FALSE(repeats({1400, 1980, false}));  // its owner has set the clock
  CHECK_FALSE(repeats({0, 1980, true}));      // the driver does not tell
}

TEST_CASE("a race leaves out throttled rounds, until its patience ends") {
  HotDevice hot{{1000, 1980, true}, GENERATE(0.5, 1e9)};
  gpu::ThrottleWatch watch = hot.watch(2);
  const Confirmation result =
      NoisyDevice(0).race({.challenger = [&](std::size_t) { return hot.is_hot() ? 2.0 : 1.0; },
                           .baselines = {taking({3})},
                           .must_repeat = [&](std::size_t) { return watch.must_repeat(); }});
  CHECK(watch.counts().repeated >= 5);
  CHECK(hot.paused <= Approx(2));
  CHECK(watch.counts().kept == (hot.is_hot() ? result.pairs : 0));
  CHECK(result.time_ms.high == Approx(hot.is_hot() ? 2 : 1));
}

TEST_CASE("the time under sustained load is taken after the load has slowed the device") {
  double loaded_ms = 0;
  const auto run = [&](int repeats) {
    const double ms = loaded_ms < 400 ? 2 : 2.5;
    loaded_ms += ms * repeats;
    return ms;
  };
  CHECK(gpu::sustained_ms(run, 2) == Approx(2.5));
  CHECK(loaded_ms == Approx(1125));
}

TEST_CASE("a kernel that loses overall can win a case") {
  NoisyDevice device(Catch::rngSeed());
  const std::array challenger{device.kernel_of(0.2), device.kernel_of(9)};
  const Confirmation result = device.race(
      {[&](std::size_t c) { return challenger.at(c)(c); }, device.kernel_of(1)}, {{}, {}});
  CHECK_FALSE(result.crowned);
  CHECK(result.cases.at(0).wins);
  CHECK_FALSE(result.cases.at(1).wins);
}

TEST_CASE("a race between slow kernels ends in good time") {
  NoisyDevice device(Catch::rngSeed());
  const Confirmation result = device.race({device.kernel_of(1000), device.kernel_of(1003)});
  CHECK(result.pairs == 16);
}

TEST_CASE("each bound on a median is wrong as seldom as asked, on skewed samples") {
  const int count = GENERATE(16, 64);
  constexpr int trials = 4000;
  std::mt19937_64 random(Catch::rngSeed());
  std::lognormal_distribution<double> skewed;  // its median is 1
  int too_high = 0;
  int too_low = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<double> samples(count);
    for (double& sample : samples) sample = skewed(random);
    const Interval interval = gpu::median_interval(samples, 0.025);
    too_high += interval.low > 1 ? 1 : 0;
    too_low += interval.high < 1 ? 1 : 0;
  }
  for (const int misses : {too_high, too_low}) {
    CHECK(misses <= 0.025 * trials);
    CHECK(misses >= 0.005 * trials);  // or it would be needlessly wide
  }
}

TEST_CASE("the bounds on a median are the binomial's ranks, or none with too few samples") {
  const Interval ten = gpu::median_interval({10, 9, 8, 7, 6, 5, 4, 3, 2, 1}, 0.025);
  CHECK(std::vector{ten.low, ten.value, ten.high} == std::vector<double>{2, 5.5, 9});
  const Interval five = gpu::median_interval({1, 2, 3, 4, 5}, 0.025);
  CHECK(std::vector{five.low, five.value, five.high} == std::vector<double>{0, 3, INFINITY});
}

}  // namespace
}  // namespace kevo::test
