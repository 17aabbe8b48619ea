#include <cstdio>

#include "daemon/bench/bench_program.hpp"
#include "daemon/judging/evaluator.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/types/json.hpp"
#include "store/bundle/bundle.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage = R"(usage: kevo bench kernels [PROBLEM...] [--json]

Judges each shipped champion afresh and in full on this device, and races it against each of the
problem's baselines that is installed: PyTorch, eager and under torch.compile, and the libraries that
it lists. No stored figure is used. It fails if a champion is rejected, and leaves out one that is
written for another architecture. The error is the worst family's, over what is allowed.
)";

fs::path bundle_of(const std::string& problem) {
  return share_folder() / "champions" / (problem + bundle_extension);
}

std::vector<std::string> shipped_problems() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(share_folder() / "champions")) {
    if (entry.path().extension() == bundle_extension) names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

Json figures_of(const Confirmation& confirmation) {
  const Measurement measurement = confirmation.judgement.measurement.value_or(Measurement{});
  double error = 0;
  for (const auto& [family, ratio] : confirmation.judgement.errors) error = std::max(error, ratio);
  return {{"time_ms", confirmation.time_ms.value},
          {"time_low_ms", confirmation.time_ms.low},
          {"time_high_ms", confirmation.time_ms.high},
          {"baselines", confirmation.baselines},
          {"missing_baselines", confirmation.missing_baselines},
          {"throttling", confirmation.throttling},
          {"sustained", confirmation.sustained},
          {"error", error},
          {"floor_ms", measurement.floor_ms},
          {"share_of_floor", measurement.share_of_ceiling()},
          {"checks", confirmation.checks}};
}

Json measure(const std::string& name) {
  if (!exists(bundle_of(name))) {
    throw Error(fmt::format("no champion is shipped for {}; there is one for {}", name,
                            fmt::join(shipped_problems(), ", ")));
  }
  const ShippedChampion champion = read_champion(bundle_of(name));
  const fs::path folder = share_folder() / "problems" / name;
  Problem problem = parse_problem(read_problem_folder(folder), folder.string());
  problem.baseline.compile = true;
  Evaluator evaluator(problem.target, {}, fs::read_symlink("/proc/self/exe").parent_path());
  const Environment here = evaluator.environment();
  Json row{{"problem", name},
           {"id", champion.kernel.id},
           {"device", here.device},
           {"replies", champion.replies}};
  const Confirmation confirmation =
      evaluator.confirm(problem, champion.kernel.candidate, std::nullopt);
  const Judgement& judgement = confirmation.judgement;
  if (judgement.verdict == Verdict::compile_error &&
      here.architecture != champion.figures.architecture) {
    row["left_out"] = fmt::format("it is written for {}, and this is {}",
                                  champion.figures.architecture, here.architecture);
    return row;
  }
  row["verdict"] = judgement.verdict;
  row.update(judgement.verdict == Verdict::ok ? figures_of(confirmation)
                                              : Json{{"reason", judgement.reason}});
  return row;
}

void print_row(const Json& row) {
  const auto text = [&](const char* member) { return row.at(member).get<std::string>(); };
  const auto number = [&](const char* member) { return row.at(member).get<double>(); };
  if (row.contains("left_out"))
    return fmt::print("{}: left out; {}\n", text("problem"), text("left_out"));
  if (row.contains("reason"))
    return fmt::print("{}: {}; {}\n", text("problem"), text("verdict"), text("reason"));
  fmt::print(
      "{} on {}\n  {:.4f} ms ({:.4f} to {:.4f}); error {:.2f} of allowed; {:.0f}% of the floor, "
      "{:.4f} ms\n",
      text("problem"), text("device"), number("time_ms"), number("time_low_ms"),
      number("time_high_ms"), number("error"), 100 * number("share_of_floor"), number("floor_ms"));
  for (const auto& [name, time_ms, speedup, version, cases] :
       row.at("baselines").get<std::vector<BaselineTime>>()) {
    fmt::print("  {:.2f}x ({:.2f} to {:.2f}) against {} at {:.4f} ms\n", speedup.value, speedup.low,
               speedup.high, name, time_ms);
  }
  for (const auto& [name, reason] :
       row.at("missing_baselines").get<std::vector<MissingBaseline>>()) {
    fmt::print("  {} is missing: {}\n", name, reason);
  }
  if (const auto sustained = row.at("sustained").get<std::optional<Sustained>>()) {
    fmt::print("  under sustained load, {:.4f} ms against {:.4f} ms\n", sustained->time_ms,
               sustained->baseline_ms);
  }
  for (const auto& [name, outcome, detail] : row.at("checks").get<std::vector<Check>>()) {
    if (outcome == CheckOutcome::not_checked) fmt::print("  no {}: {}\n", name, detail);
  }
}

void run(const Options& options) {
  Json rows = Json::array();
  int rejected = 0;
  for (const std::string& name : options.files.empty() ? shipped_problems() : options.files) {
    rows.push_back(measure(name));
    if (rows.back().contains("reason")) ++rejected;
    if (!options.json) print_row(rows.back());
    std::fflush(stdout);
  }
  if (options.json) fmt::print("{}\n", to_text(rows, 2));
  if (rejected > 0) throw Error(fmt::format("{} of the champions did not pass here", rejected));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
