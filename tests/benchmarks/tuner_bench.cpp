#include "daemon/bench/bench_program.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/simulation/measured_space.hpp"
#include "util/files.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench tuner [FILE.csv...] [--seeds N] [--json]

Replays the knob search on fully measured knob spaces, by default those that come with kevo, and
counts the evaluations that it and random search need to come within 2% of the best time.
A file has `#` comment lines, a header of knob names then time_ms, and a row for each setting,
with an empty time if the setting is invalid.
)";
constexpr int in_flight = 4;

std::vector<std::string> shipped_spaces() {
  const std::filesystem::path folder = share_folder() / "knob-spaces";
  std::vector<std::string> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".csv") files.push_back(entry.path());
  }
  if (files.empty()) {
    throw Error(fmt::format("{} has no knob spaces; name a CSV file", folder.string()));
  }
  std::ranges::sort(files);
  return files;
}

Json replay(const std::string& file, int seeds) {
  const simulation::MeasuredSpace space = simulation::parse_space(read_file(file), file);
  std::vector<double> needed;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random{static_cast<std::uint64_t>(seed)};
    needed.push_back(evaluations_by_tuner(space, in_flight, random));
  }
  const double by_chance = evaluations_by_chance(space);
  return {{"space", std::filesystem::path(file).stem()},
          {"points", static_cast<std::int64_t>(space.size())},
          {"valid", space.times.size()},
          {"best_ms", space.best_time()},
          {"tuner", quantile(needed, 0.5)},
          {"tuner_upper_quartile", quantile(needed, 0.75)},
          {"random", by_chance},
          {"ratio", quantile(needed, 0.5) / by_chance}};
}

void print_table(const Json& spaces, int seeds) {
  fmt::print("Median evaluations to come within 2% of the best; {} seeds, {} in flight.\n\n", seeds,
             in_flight);
  fmt::print("{:<32} {:>7} {:>7} {:>7} {:>7} {:>6}\n", "space", "points", "valid", "tuner",
             "random", "ratio");
  for (const Json& row : spaces) {
    fmt::print("{:<32} {:>7} {:>7} {:>7g} {:>7g} {:>6.2f}\n", row["space"].get<std::string>(),
               row["points"].get<std::int64_t>(), row["valid"].get<int>(),
               row["tuner"].get<double>(), row["random"].get<double>(), row["ratio"].get<double>());
  }
}

void run(const Options& options) {
  Json spaces = Json::array();
  for (const std::string& file : options.files.empty() ? shipped_spaces() : options.files) {
    spaces.push_back(replay(file, options.seeds));
  }
  if (!options.json) return print_table(spaces, options.seeds);
  const Json report{{"seeds", options.seeds}, {"in_flight", in_flight}, {"spaces", spaces}};
  fmt::print("{}\n", to_text(report, 2));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
