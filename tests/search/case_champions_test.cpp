#include <catch2/catch.hpp>

#include "tests/search/rig.hpp"

using namespace kevo;
using namespace kevo::test;

namespace {

using Ids = std::vector<Id>;

/// A problem with a small case and a large one, whose champion takes 1 and 10 ms.
struct TwoCases : Rig {
  TwoCases() {
    Problem problem = cuda_problem();
    problem.cases.push_back(problem.cases.front());
    begin(problem);
    champion = plant_timed(1, 10);
    race(champion, {100, 10}, true);
  }

  Kernel plant_timed(double small_ms, double large_ms) {
    Judgement judgement = timed((small_ms + large_ms) / 2);
    judgement.measurement->case_times_ms = {small_ms, large_ms};
    return plant(source_named("k" + std::to_string(records.kernels.size())), judgement);
  }

  /// Confirms it with these gains over the champion, each known to 0.5%.
  void race(const Kernel& kernel, const std::vector<double>& gains, bool crowned = false) {
    Confirmation confirmation{.judgement = {.verdict = Verdict::ok}, .crowned = crowned};
    const Evidence* rival = standings()->confirmed(standings()->fastest());
    for (const double gain : gains) {
      const std::vector<CaseFigures>& rivals = rival->confirmation->cases;
      const double ms =
          (rivals.empty() ? 100 : rivals[confirmation.cases.size()].time_ms.value) / gain;
      confirmation.cases.push_back({.time_ms = {ms, ms * 0.995, ms * 1.005},
                                    .gain = Interval{gain, gain * 0.995, gain * 1.005},
                                    .wins = gain > 1.01});
    }
    confirm(kernel, confirmation);
  }

  Ids holders() const { return standings()->case_champions(); }

  Kernel champion;
};

}  // namespace

TEST_CASE_METHOD(TwoCases, "a kernel that is clearly faster in one case is confirmed and kept") {
  plant_timed(0.97, 20);
  CHECK_FALSE(contender());
  const Kernel specialist = plant_timed(0.5, 20);
  CHECK(contender() == specialist.id);
  CHECK(holders() == Ids{"", ""});
  race(specialist, {2, 0.5});
  restart();
  CHECK(holders() == Ids{specialist.id, ""});
  CHECK_FALSE(contender());

  SECTION("until a better one comes") {
    plant_timed(0.49, 20);
    CHECK_FALSE(contender());
    const Kernel lucky = plant_timed(0.45, 20);
    race(lucky, {1.9, 0.5});
    CHECK(holders() == Ids{specialist.id, ""});
    const Kernel better = plant_timed(0.25, 20);
    CHECK(contender() == better.id);
    race(better, {4, 0.5});
    CHECK(holders() == Ids{better.id, ""});
  }
  SECTION("until a new champion matches it") {
    race(plant_timed(0.8, 8), {1.25, 1.25}, true);
    CHECK(holders() == Ids{specialist.id, ""});
    race(plant_timed(0.5, 8), {1.6, 1}, true);
    CHECK(holders() == Ids{"", ""});
  }
}

TEST_CASE_METHOD(TwoCases, "a would-be champion goes before a would-be case champion") {
  plant_timed(0.5, 20);
  const Kernel overall = plant_timed(1, 9);
  CHECK(contender() == overall.id);
}

TEST_CASE_METHOD(TwoCases, "a dethroned champion keeps a case only where it surely wins") {
  const double gain = GENERATE(0.5, 0.99);
  race(plant_timed(1 / gain, 5), {gain, 2}, true);
  CHECK(holders() == Ids{gain == 0.5 ? champion.id : "", ""});
  CHECK_FALSE(contender());
}

TEST_CASE_METHOD(TwoCases, "a kernel that fails confirmation holds no case") {
  confirm(plant_timed(0.5, 20), {.judgement = rejection(Verdict::wrong, "on other inputs")});
  CHECK(holders() == Ids{"", ""});
  CHECK_FALSE(contender());
}

TEST_CASE_METHOD(TwoCases, "noisy quick times cost few confirmations") {
  int confirmations = 0;
  for (int i = 0; i < 100; ++i) {
    plant_timed(0.85, 20);
    for (; contender() && confirmations < 100; ++confirmations) {
      race(records.kernels.at(*contender()), {1, 0.5});
    }
  }
  CHECK(confirmations == 1);
  CHECK(holders() == Ids{"", ""});
  const Kernel far_faster = plant_timed(0.5, 20);
  CHECK(contender() == far_faster.id);
}

TEST_CASE_METHOD(TwoCases,
                 "a case champion that takes a withdrawn champion's place holds no case") {
  const Kernel specialist = plant_timed(0.5, 20);
  race(specialist, {2, 0.5});
  Confirmation again{.judgement = rejection(Verdict::wrong, "on other inputs")};
  const Id reference = standings()->promotions().front().kernel;
  confirm(records.kernels.at(reference), again);
  confirm(champion, again);
  CHECK(standings()->champion() == specialist.id);
  CHECK(holders() == Ids{"", ""});
}
