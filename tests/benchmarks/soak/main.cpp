#include <fmt/format.h>

#include "daemon/bench/bench_program.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/soak/soak.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

constexpr const char* usage =
    R"(Usage: kevo bench soak [--evaluations N] [--target cpu|cuda] [--workers N] [--json]

Has a kevod of its own compile, verify and time N kernels (20000), among them some that are wrong,
crash or hang, while its model fails now and then and its workers are killed. Fails if memory,
descriptors or processes grow from the middle third to the last, or if a process outlives kevod.
There is a worker for each GPU, or for every two cores, unless --workers says otherwise.
)";

void print_json(const SoakResult& result, bool flat) {
  Json gauges;
  for (const Gauge& gauge : result.gauges) {
    const Growth growth = gauge.growth();
    gauges[gauge.name] = {{"series", gauge.series},
                          {"thirds", {growth.first, growth.middle, growth.last}},
                          {"allowance", gauge.allowance},
                          {"flat", gauge.flat()}};
  }
  fmt::print("{}\n", to_text({{"workers", result.workers},
                              {"seconds", result.seconds},
                              {"verdicts", result.verdicts},
                              {"calls", result.calls},
                              {"failed_calls", result.failed_calls},
                              {"workers_killed", result.workers_killed},
                              {"orphans", result.orphans},
                              {"evaluations", result.evaluations},
                              {"gauges", gauges},
                              {"flat", flat}}));
}

void print_text(const SoakResult& result) {
  int judged = 0;
  for (const auto& [verdict, count] : result.verdicts) judged += count;
  fmt::print("{} evaluations in {:.0f} s on {} workers:", judged, result.seconds, result.workers);
  for (const auto& [verdict, count] : result.verdicts) fmt::print(" {} {}", count, verdict);
  fmt::print("\n{} of {} model calls failed, {} workers were killed, {} orphans were left\n\n",
             result.failed_calls, result.calls, result.workers_killed, result.orphans);
  fmt::print("{:28}{:>8}{:>8}{:>8}{:>9}\n", "by thirds of the run", "first", "middle", "last",
             "allowed");
  for (const Gauge& gauge : result.gauges) {
    const Growth growth = gauge.growth();
    fmt::print("{:28}{:8.0f}{:8.0f}{:8.0f}{:+9.0f}  {}\n", gauge.name, growth.first, growth.middle,
               growth.last, gauge.allowance, gauge.flat() ? "flat" : "GROWS");
  }
}

bool read_option(std::string_view name, std::string_view value, SoakPlan& plan) {
  if (name == "--evaluations") return read_count(value, plan.evaluations);
  if (name == "--workers") return read_count(value, plan.workers);
  const auto target = from_name<Target>(value);
  if (name != "--target" || !target) return false;
  plan.target = *target;
  return true;
}

int run(const std::vector<std::string_view>& words) {
  SoakPlan plan;
  bool json = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--help" || words[i] == "-h") {
      fmt::print("{}", usage);
      return 0;
    }
    if (words[i] == "--json") {
      json = true;
    } else if (i + 1 < words.size() && read_option(words[i], words[i + 1], plan)) {
      ++i;
    } else {
      fmt::print(stderr, "kevo: cannot use '{}' like that\n{}", words[i], usage);
      return 2;
    }
  }
  const SoakResult result = soak(plan);
  const bool flat = result.orphans == 0 && std::ranges::all_of(result.gauges, &Gauge::flat);
  json ? print_json(result, flat) : print_text(result);
  return flat ? 0 : 1;
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  try {
    return kevo::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "kevo: {}\n", error.what());
    return 1;
  }
}
