// Invariants over whole simulated nights.
#include <catch2/catch.hpp>
#include <set>

#include "evo/search/problem_search.hpp"
#include "tests/benchmarks/simulation/night.hpp"
#include "tests/search/rig.hpp"
#include "tests/support/harness.hpp"

using namespace kevo;
using simulation::Night;

namespace {

/// The first broken invariant of the grids, or nothing.
std::string fault_in(const Night& night) {
  const Id context =
      context_id(simulation::Landscape::problem(), simulation::Landscape::validation().environment);
  double fastest = 1e9;
  for (const IslandView& island : night.search().islands("simulated")) {
    std::set<std::pair<int, int>> cells;
    std::set<std::string> sources;
    if (island.elites.empty()) return "an island is empty";
    if (!std::ranges::is_sorted(island.elites, {}, &Elite::time_ms)) return "elites are unsorted";
    for (const Elite& elite : island.elites) {
      const auto judgement = night.records().standing(context, elite.kernel);
      if (!judgement || judgement->verdict != Verdict::ok) return "an elite was never verified";
      if (judgement->measurement->time_ms != elite.time_ms) return "an elite's time is not its own";
      if (!cells.emplace(elite.row, elite.column).second) return "a cell is held twice";
      const std::string& source = night.records().kernels.at(elite.kernel).candidate.source;
      if (!sources.insert(source).second) return "a source is held twice";
      fastest = std::min(fastest, elite.time_ms);
    }
  }
  return fastest > night.best_time() ? "the best kernel was lost" : "";
}

Member member(const std::string& name, double time_ms, int row, int home = 0) {
  return {.kernel = name, .source = name, .time_ms = time_ms, .cell = {row, 0}, .home = home};
}

}  // namespace

TEST_CASE("the grids keep their invariants all night") {
  const int islands = GENERATE(1, 2, 4);
  Night night({.islands = islands, .random_seed = static_cast<std::uint64_t>(islands)},
              test::templates());
  for (int reply = 0; reply < 400; ++reply) {
    night.advance();
    REQUIRE(fault_in(night).empty());
  }
  std::set<int> homes;
  for (const auto& [id, kernel] : night.records().kernels) {
    homes.insert(kernel.island);
    REQUIRE(kernel.repairs <= SearchSettings{}.repairs);
    REQUIRE(id == kernel_id(kernel.problem, kernel.candidate));
  }
  CHECK(std::ssize(homes) == islands);
  std::set<Operation> operations;
  for (const auto& [id, idea] : night.records().ideas) operations.insert(idea.operation);
  CHECK(operations == std::set{Operation::refine, Operation::fresh});
}

TEST_CASE("restarts change nothing about a night") {
  Night steady({.random_seed = 7}, test::templates());
  Night broken({.random_seed = 7}, test::templates());
  for (int reply = 0; reply < 200; ++reply) {
    steady.advance();
    broken.advance();
    if (reply % 3 == 0) broken.restart();
  }
  CHECK(broken.search().save() == steady.search().save());
  CHECK(broken.records().kernels.size() == steady.records().kernels.size());
  CHECK(broken.best_time() < 3);
}

TEST_CASE("the saved state stops growing while the archive grows") {
  Night night({.random_seed = 3}, test::templates());
  std::size_t largest = 0;
  for (int reply = 1; reply <= 1200; ++reply) {
    night.advance();
    if (reply % 100 == 0) largest = std::max(largest, night.search().save().size());
  }
  CHECK(night.records().kernels.size() > 1000);
  CHECK(largest < 24'000);
}

TEST_CASE("a grid evicts only within a cell, and only for a faster kernel") {
  Random random{1};
  Island island;
  std::map<int, double> fastest;
  for (int n = 0; n < 500; ++n) {
    const Member next =
        member(std::to_string(n), 1 + random.uniform(), static_cast<int>(random.below(9)));
    const bool leads = !fastest.contains(next.cell.row) || next.time_ms < fastest[next.cell.row];
    REQUIRE(island.admit(next) == leads);
    if (leads) fastest[next.cell.row] = next.time_ms;
    REQUIRE(island.elites.size() == fastest.size());
  }
}

TEST_CASE("a stalled island is sent the best by reference, and a stale one starts afresh") {
  ProblemSearch campaign{.reference = member("reference", 100, 0)};
  campaign.resize(2);
  campaign.islands[0].admit(member("best", 1, 1));
  campaign.islands[1].admit(member("worn", 1.5, 2, 1));
  campaign.islands[1].admit(member("neglected", 3, 3, 1));
  campaign.steps_by_row[2] = 10;
  Island& laggard = campaign.islands[1];

  campaign.refresh(1, 5);
  CHECK_FALSE(laggard.holds("best"));
  laggard.steps_without_gain = 3;
  for (int n = 0; n < 200; ++n) campaign.refresh(1, 5);
  CHECK(std::ranges::count(laggard.elites, "best", &Member::kernel) == 1);

  const int old_strategy = laggard.strategy;
  for (const std::size_t index : {0, 1}) {
    campaign.islands[index].steps_without_gain = 6;
    campaign.refresh(index, 5);
  }
  CHECK(laggard.strategy != old_strategy);
  CHECK(laggard.reseedings == 1);
  CHECK(laggard.elites.size() == 2);
  CHECK(laggard.holds("neglected"));
  CHECK(campaign.islands[0].reseedings == 0);
  CHECK((campaign.islands[0].holds("best") && campaign.islands[0].holds("worn")));

  campaign.resize(1);
  CHECK(campaign.best()->kernel == "best");
}

TEST_CASE("the search benchmark compares every method at every budget") {
  const std::string program = "'" + (test::bin_dir() / "kevo-bench-search").string() + "'";
  std::string output;
  REQUIRE(test::run_shell(program + " --seeds 1 --json", output) == 0);
  for (const char* part :
       {"\"simulation\": true", "\"replies\": 1000", "one island", "best of N"}) {
    CHECK(test::has(output, part));
  }
  CHECK(test::run_shell(program + " --seeds none", output) == 2);
}
