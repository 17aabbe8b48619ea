#include <catch2/catch.hpp>

#include "tests/search/rig.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr Timestamp minute_ms = 60'000;

struct PaidSearch : Rig {
  SpendingRules rules{.usd_without_gain = 10, .stop_at_floor = true};

  Step paid_round() { return keep(search->propose({"scale"}, models, now, rules)); }
  Backoff backoff() const { return search->backoff("scale", rules, now); }

  /// On code prompts whose replies bring nothing.
  void spend(int replies, double usd_each) {
    const Prompt prompt = keep(search->suggest("scale", "Try.", models, now)).prompts.at(0);
    for (int i = 0; i < replies; ++i) {
      search->on_reply(prompt, {.ending = Ending::refused, .usd = usd_each}, models, now);
    }
  }
};

TEST_CASE_METHOD(PaidSearch, "rounds that gain nothing come ever less often, until one gains") {
  begin();
  plant(source_named("first"), timed(5));
  spend(23, 1);
  CHECK(backoff().reason.empty());
  plant(source_named("noise"), timed(4.98));
  spend(1, 1);
  restart();
  CHECK_THAT(backoff().reason, Contains("24 replies cost $24.00") && Contains("waits 10 min"));
  CHECK_FALSE(propose().empty());  // for a model that is free

  int rounds = 0;
  for (int minute = 0; minute < 12 * 60; ++minute, now += minute_ms)
    rounds += !paid_round().empty();
  CHECK(rounds == 6);

  SECTION("a gain ends it, and earns a longer plateau") {
    plant(source_named("faster"), timed(4));
    spend(24, 0.49);
    CHECK_FALSE(paid_round().empty());
    spend(1, 0.49);
    CHECK(paid_round().empty());
  }
  SECTION("the user ends it") {
    search->end_backoff("scale");
    CHECK_FALSE(paid_round().empty());
  }
  SECTION("a clock that was ahead does not prolong it") {
    now += minute_ms * 60 * 24 * 365;
    paid_round();
    now -= minute_ms * 60 * 24 * 365;
    CHECK_FALSE(paid_round().empty());
  }
}

TEST_CASE_METHOD(PaidSearch, "cheap replies are not held back for want of a gain") {
  begin();
  spend(500, 0.01);
  CHECK_FALSE(paid_round().empty());
}

TEST_CASE_METHOD(PaidSearch, "nothing is spent on a problem at its floor") {
  begin();  // the floor is 0.5 ms
  plant(source_named("near"), timed(0.55));
  CHECK_THAT(backoff().reason, Contains("91%") && Contains("at most 10% is left"));
  CHECK_FALSE(paid_round().empty());

  plant(source_named("there"), timed(0.505));
  CHECK_THAT(backoff().reason, Contains("the best kernel is at 99%") && Contains("--past-floor"));
  CHECK(paid_round().empty());
  CHECK_FALSE(search->suggest("scale", "Try this.", models, now).prompts.empty());

  SECTION("unless the user insists") {
    rules.stop_at_floor = false;
  }
  SECTION("unless a kernel shows that the floor is wrong") {
    plant(source_named("under"), timed(0.4));
  }
  CHECK_FALSE(paid_round().empty());
}

TEST_CASE_METHOD(PaidSearch,
                 "a baseline at the floor leaves nothing to win, unless data is cached") {
  validation.baseline_ms = 0.51;
  Problem problem = cuda_problem();
  const bool warm = GENERATE(false, true);
  if (warm) problem.cases.at(0).cache = CacheState::warm;
  begin(problem);
  CHECK(has(backoff().reason, "the baseline is at 98%") == !warm);
  CHECK(paid_round().empty() == !warm);
}

}  // namespace
}  // namespace kevo::test
