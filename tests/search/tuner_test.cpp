#include "evo/tuning/tuner.hpp"

#include <catch2/catch.hpp>

#include "evo/tuning/surrogate.hpp"
#include "tests/benchmarks/simulation/measured_space.hpp"
#include "tests/search/rig.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"

using namespace kevo;
using namespace kevo::simulation;

TEST_CASE("the tuner hands out the defaults, then every setting once, with none reported") {
  Tuner tuner{.knobs = {{"A", {4, 1, 2}}, {"B", {-1, 7}}, {"ONLY", {5}}}};
  Random random;
  std::set<KnobValues> seen{*tuner.next(random)};
  CHECK(*seen.begin() == KnobValues{{"A", 4}, {"B", -1}, {"ONLY", 5}});
  while (const auto values = tuner.next(random)) REQUIRE(seen.insert(*values).second);
  CHECK(seen.size() == 6);
}

TEST_CASE("the tuner copes with a space too large to count") {
  Tuner tuner;
  for (int axis = 0; axis < 20; ++axis) {
    Knob& knob = tuner.knobs.emplace_back(Knob{.name = "K" + std::to_string(axis)});
    for (int value = 0; value < (axis == 0 ? 300 : 10); ++value) knob.values.push_back(value);
  }
  Random random;
  for (int n = 0; n < 6; ++n) tuner.record(*tuner.next(random), 1.0);
  CHECK(tuner.timed.size() == 6);
}

TEST_CASE("the tuner needs at most half the evaluations of random search on rugged spaces") {
  const MeasuredSpace space = rugged_space(GENERATE(0, 1, 2));
  std::vector<int> needed;
  for (std::uint64_t seed = 0; seed < 7; ++seed) {
    Random random{seed};
    needed.push_back(evaluations_by_tuner(space, 4, random));
  }
  std::ranges::sort(needed);
  CHECK(2 * needed[3] <= evaluations_by_chance(space));
}

TEST_CASE("a surrogate's quick means are those of its estimates") {
  const KnobSpace space({{"A", {1, 2, 3, 4}}, {"B", {1, 2, 3}}});
  const Surrogate surrogate(space, {{{0, 0}, 1}, {{3, 1}, -2}, {{1, 2}, 0.5}});
  const std::vector<Point> points{{0, 0}, {2, 1}, {3, 2}};
  const std::vector<double> means = surrogate.means(points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    CHECK(means.at(i) == Approx(surrogate.estimate(points[i]).mean));
  }
}

TEST_CASE("failures teach the tuner to avoid their like") {
  const std::vector<std::int64_t> values{1, 2, 3, 4, 5, 6, 7, 8};
  double failed_share = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Tuner tuner{.knobs = {{"A", values}, {"B", values}, {"C", values}}};
    Random random{seed};
    for (int n = 0; n < 50; ++n) {
      const KnobValues next = *tuner.next(random);
      const bool fits = next.at("A") + next.at("B") <= 7;
      tuner.record(next, fits ? std::optional(1 + random.uniform()) : std::nullopt);
      if (!fits) failed_share += 1.0 / 250;
    }
  }
  const double by_chance = 43.0 / 64;
  CHECK(failed_share < by_chance * 2 / 3);
}

TEST_CASE("a measured space is read, and a broken one is refused with its line") {
  const MeasuredSpace space =
      parse_space("# note\nA, B,time_ms\r\n1,1,2.5\n1,2,\n2,1,1.5\n", "s.csv");
  CHECK(space.size() == 4);
  CHECK(space.best_time() == 1.5);
  CHECK(evaluations_by_chance(space) == 2);
  CHECK_THROWS_WITH(parse_space("A,B\n", "s.csv"), Catch::Contains("s.csv:1"));
  CHECK_THROWS_WITH(parse_space("A,time_ms\n1\n", "s.csv"), Catch::Contains("s.csv:2"));
  CHECK_THROWS_WITH(parse_space("A,time_ms\nx,1\n", "s.csv"), Catch::Contains("'x'"));
  CHECK_THROWS_WITH(parse_space("A,time_ms\n1,nan\n", "s.csv"), Catch::Contains("positive"));
  CHECK_THROWS_WITH(parse_space("A,time_ms\n1,\n", "s.csv"), Catch::Contains("no row"));
}

TEST_CASE("the tuner benchmark replays a file") {
  const ScratchFolder scratch;
  write_file(scratch.path() / "tiny.csv", "A,time_ms\n1,3\n2,\n3,1\n");
  const std::string command = "cd '" + scratch.path().string() + "' && '" +
                              (test::bin_dir() / "kevo-bench-tuner").string() + "' ";
  std::string output;
  REQUIRE(test::run_shell(command + "tiny.csv --json", output) == 0);
  CHECK(test::has(output, "\"valid\": 2"));
  CHECK(test::run_shell(command + "absent.csv", output) == 1);
  CHECK(test::has(output, "absent.csv"));
}
