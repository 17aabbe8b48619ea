#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "daemon/bench/bench_program.hpp"
#include "evo/types/json.hpp"
#include "store/archive.hpp"
#include "tests/benchmarks/archive/filling.hpp"
#include "tests/benchmarks/archive/rig.hpp"
#include "tests/benchmarks/simulation/night.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage =
    R"(usage: kevo bench archive [--kernels N] [--seconds N] [--keep DIR] [--json]

Fills an archive with N made-up kernels (100000), and measures a real kevod on it: its start-up, the
verdicts that it schedules and stores in N seconds (10) with stand-ins for the workers and the model,
its peak memory, and kevo's queries. --keep leaves the KEVO_HOME in DIR, which must be new.
A kernel takes about a kilobyte of disk.
)";

struct Figure {
  std::string name;  ///< Its member of the JSON.
  std::string meaning;
  double value = 0;
};
using Figures = std::vector<Figure>;

double median_ms(int times, const std::function<void()>& action) {
  std::vector<double> samples;
  for (int time = 0; time < times; ++time) {
    const auto start = Clock::now();
    action();
    samples.push_back(1000 * seconds_since(start));
  }
  return quantile(samples, 0.5);
}

double peak_megabytes(pid_t process) {
  const std::string status = read_file(fmt::format("/proc/{}/status", process));
  return std::stod(status.substr(status.find("VmHWM:") + 6)) * 1024 / 1e6;
}

double megabytes_in(const fs::path& folder) {
  double bytes = 0;
  for (const auto& entry : fs::directory_iterator(folder))
    bytes += static_cast<double>(entry.file_size());
  return bytes / 1e6;
}

void measure_pace(Rig& rig, int seconds, Figures& figures) {
  const auto replies = [&] {
    return rig.ask("status", {})["funnel"]["code_replies"].get<double>();
  };
  const std::int64_t idle = rig.verdicts();
  rig.ask("resume", {});
  wait_until("the search gets going", [&] { return rig.verdicts() > idle + 50; });
  const double replies_before = replies();
  const std::int64_t before = rig.verdicts();
  const auto start = Clock::now();
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  const auto verdicts = static_cast<double>(rig.verdicts() - before);
  const double elapsed = seconds_since(start);
  figures.push_back(
      {"verdicts_per_s", "verdicts scheduled and stored a second", verdicts / elapsed});
  figures.push_back({"replies_per_s", "code replies a second among them",
                     (replies() - replies_before) / elapsed});
  rig.ask("pause", {});
}

void measure_queries(const Rig& rig, const Id& kernel, Figures& figures) {
  const std::vector<std::pair<std::string, Words>> queries{
      {"status", {"status"}},
      {"best", {"best", rig_problem}},
      {"show", {"show", kernel}},
      {"list", {"list", rig_problem}},
      {"list_fastest", {"list", rig_problem, "--fastest"}},
      {"list_wrong", {"list", rig_problem, "--verdict", "wrong"}}};
  for (const auto& query : queries) {
    figures.push_back({query.first + "_ms",
                       fmt::format("kevo {}, ms", fmt::join(query.second, " ")),
                       median_ms(11, [&] { rig.kevo(query.second); })});
  }
}

/// With the search's state as kevod left it, and the archive as its memory.
void measure_in_process(const Archive& archive, Figures& figures) {
  const ProblemRecord record = archive.problems().at(0);
  Search search({}, simulation::read_templates(share_folder() / "prompts"), archive,
                archive.search_state());
  search.enter(archive.problem(record.name, record.version).value(), record.validation, 0);
  const ModelChoice model{.name = "stand-in", .roles = {PromptKind::ideas, PromptKind::code}};
  const double selection = median_ms(101, [&] {
    insist(!search.propose({record.name}, {model}, INT64_MAX / 2).empty(), "the search proposes");
  });
  figures.push_back({"selection_ms", "choosing a parent and writing its prompt, ms", selection});
  const double scan =
      median_ms(1, [&] { archive.scan_kernels(record.name, 0, [](const auto&) {}); });
  figures.push_back({"scan_ms", "a report's scan of every kernel, ms", scan});
}

void run(const Given& given) {
  const int kernels = count_given(given, "kernels", 100'000);
  const int seconds = count_given(given, "seconds", 10);
  const fs::path kept = given.contains("keep") ? given.at("keep") : "";
  if (!kept.empty() && fs::exists(kept))
    throw Error(kept.string() + " is there already. Name a new folder");
  Rig rig(kept);
  const Id middle = fill_home(rig, kernels);

  Figures figures{{"kernels", "kernels", static_cast<double>(kernels)},
                  {"disk_mb", "on disk, MB", megabytes_in(rig.archive())}};
  figures.push_back({"start_ms", "start-up, ms", median_ms(1, [&] { rig.start(); })});
  measure_pace(rig, seconds, figures);
  measure_queries(rig, middle, figures);
  figures.push_back({"peak_mb", "kevod's peak memory, MB", peak_megabytes(rig.pid())});
  rig.end(SIGKILL);
  figures.push_back(
      {"restart_ms", "start-up after kill -9, ms", median_ms(1, [&] { rig.start(); })});
  rig.end(SIGTERM);
  measure_in_process(Archive(rig.archive()), figures);
  fs::remove(rig.home() / "kevo.toml");  // it names the stand-in

  Json result;
  for (const Figure& figure : figures) {
    result[figure.name] = figure.value;
    if (!given.contains("json")) fmt::print("{:<48}{:>12.2f}\n", figure.meaning, figure.value);
  }
  if (given.contains("json")) fmt::print("{}\n", to_text(result));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_with_options(argc, argv, kevo::bench::usage, kevo::bench::run);
}
