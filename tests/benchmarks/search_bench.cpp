#include <array>

#include "daemon/bench/bench_program.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/simulation/night.hpp"
#include "tests/benchmarks/simulation/rivals.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench search [--seeds N] [--json]

Replays simulated nights on a deceptive landscape, and compares the search with simpler methods.
It uses no model and no device.
)";
constexpr std::array budgets{100, 300, 1000};
/// Only the design that starts slowest gets below this time.
constexpr double escaped_time = 1.4;

struct Method {
  std::string name;
  std::vector<std::vector<double>> nights;  ///< The best time after each reply.
};

std::vector<double> run_search(const SearchSettings& settings, const Files& templates) {
  simulation::Night night(settings, templates);
  std::vector<double> times;
  for (int reply = 0; reply < budgets.back(); ++reply) {
    night.advance();
    times.push_back(night.best_time());
  }
  return times;
}

std::vector<Method> run_methods(int seeds) {
  using simulation::Rival;
  const Files templates = simulation::read_templates(share_folder() / "prompts");
  std::vector<Method> methods{
      {"default"}, {"one island"}, {"one branch"}, {"sequential revision"}, {"best of N"}};
  for (std::uint64_t seed = 0; std::cmp_less(seed, seeds); ++seed) {
    const auto rival = [&](Rival which) {
      return run_rival(which, seed, budgets.back(), SearchSettings{}.repairs);
    };
    methods[0].nights.push_back(run_search({.random_seed = seed}, templates));
    methods[1].nights.push_back(run_search({.islands = 1, .random_seed = seed}, templates));
    methods[2].nights.push_back(run_search({.branches = 1, .random_seed = seed}, templates));
    methods[3].nights.push_back(rival(Rival::sequential_revision));
    methods[4].nights.push_back(rival(Rival::best_of_n));
  }
  return methods;
}

Json summary_of(const Method& method, int replies) {
  std::vector<double> times;
  times.reserve(method.nights.size());
  for (const std::vector<double>& night : method.nights) times.push_back(night[replies - 1]);
  return {
      {"method", method.name},
      {"replies", replies},
      {"median", quantile(times, 0.5)},
      {"lower_quartile", quantile(times, 0.25)},
      {"upper_quartile", quantile(times, 0.75)},
      {"escaped", std::ranges::count_if(times, [](double time) { return time < escaped_time; })}};
}

void print_table(const Json& results, int seeds) {
  fmt::print("A simulation, over {} seeds. Times are multiples of the best possible.\n\n", seeds);
  fmt::print("{:>7}  {:<20} {:>6}  {:<12} {}\n", "replies", "method", "median", "quartiles",
             "found the best design");
  for (const Json& row : results) {
    fmt::print("{:>7}  {:<20} {:>6.2f}  {:.2f} to {:.2f} {:>3} of {}\n", row["replies"].get<int>(),
               row["method"].get<std::string>(), row["median"].get<double>(),
               row["lower_quartile"].get<double>(), row["upper_quartile"].get<double>(),
               row["escaped"].get<int>(), seeds);
  }
}

void run(const Options& options) {
  const std::vector<Method> methods = run_methods(options.seeds);
  Json results = Json::array();
  for (const int replies : budgets) {
    for (const Method& method : methods) results.push_back(summary_of(method, replies));
  }
  if (!options.json) return print_table(results, options.seeds);
  const Json report{{"simulation", true}, {"seeds", options.seeds}, {"results", results}};
  fmt::print("{}\n", to_text(report, 2));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, false, kevo::bench::run);
}
