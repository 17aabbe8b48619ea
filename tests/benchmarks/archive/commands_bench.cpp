#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "daemon/protocol/folders.hpp"
#include "tests/benchmarks/archive/filling.hpp"
#include "tests/benchmarks/archive/rig.hpp"
#include "util/json_codec.hpp"
#include "util/process.hpp"

namespace kevo::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage =
    R"(usage: kevo bench commands [--kernels N] [--elements N] [--json]

Gives the CPU time of each command, with that of the kevod and the workers that it starts. The
commands that use the archive run on one of 100 made-up kernels and on one of N (20000). Those that
judge run on a CPU problem of 4096 elements and on one of N (1048576).
)";

/// Each command with its seconds.
using Times = std::vector<std::pair<std::string, double>>;

double children_seconds() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

/// Runs commands in a scratch folder, each with a kevod of its own.
class Stopwatch {
 public:
  Stopwatch() {
    fs::current_path(folder_.path());
    setenv("KEVO_COMPILE_CACHE", (folder_.path() / "cache").c_str(), 1);
  }
  ~Stopwatch() {
    std::error_code ignored;
    fs::current_path("/", ignored);
  }

  static void use_home(const fs::path& home) { setenv("KEVO_HOME", fs::absolute(home).c_str(), 1); }

  /// Returns what it printed.
  std::string time(const std::string& label, Words arguments, int status = 0) {
    arguments.insert(arguments.begin(), programs_folder() / "kevo");
    const Descriptor log(open("log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    const double before = children_seconds();
    const int ended = reap(spawn({.arguments = std::move(arguments),
                                  .environment = current_environment(),
                                  .descriptors = {dev_null().get(), log.get(), log.get()}}));
    while (wait(nullptr) > 0) {  // kevod, which this process has adopted
    }
    times.emplace_back(label, children_seconds() - before);
    insist(WIFEXITED(ended) && WEXITSTATUS(ended) == status, label + " works: " + read_file("log"));
    return read_file("log");
  }
  std::string time(const Words& arguments) { return time(arguments[0], arguments); }

  Times times;

 private:
  ScratchFolder folder_;
};

Times time_home(int kernels) {
  Rig rig;
  const Id middle = fill_home(rig, kernels);
  fs::remove(rig.home() / "kevo.toml");

  Stopwatch watch;
  Stopwatch::use_home(rig.home());
  write_file("kernel.cpp", "void run(Args a) {}\n");
  watch.time("ping", {"ping"}, 1);
  watch.time("first start", {"status"});
  for (const char* command : {"status", "ask", "resume", "pause", "verify", "gc"})
    watch.time({command});
  for (const char* command : {"best", "list", "ideas", "islands", "lineage", "diff"}) {
    watch.time({command, rig_problem});
  }
  watch.time({"show", middle});
  watch.time("search, no match", {"search", "no such text"});
  watch.time({"suggest", rig_problem, "Tile the loop."});
  watch.time({"submit", rig_problem, "kernel.cpp"});
  watch.time({"report", "-o", "night.html"});
  watch.time({"dataset", "-o", "rows.jsonl"});
  watch.time("dataset --pairs", {"dataset", "--pairs", "-o", "rows.jsonl"});
  watch.time("bundle --champions", {"bundle", "--champions", "-o", "all.kevo"});
  watch.time({"bundle", "-o", "all.kevo"});
  watch.time({"backup", "backup"});
  watch.time({"restore", "backup"});
  Stopwatch::use_home("other");
  watch.time({"merge", "all.kevo", "--any-architecture"});
  return watch.times;
}

Times time_problem(int elements) {
  Stopwatch watch;
  Stopwatch::use_home("home");
  const std::string kernel =
      "void run(Args a) { for (int i = 0; i < N; ++i) a.y[i] = 2 * a.x[i]; }\n";
  write_files(".", {{"home/kevo.toml", "models = [{ name = 'me', api = 'exchange' }]"},
                    {"twice/reference.cpp", kernel},
                    {"twice/problem.toml", fmt::format(R"(name = "twice"
target = "cpu"
dims = {{ N = {} }}
inputs = [{{ name = "x", type = "f32", shape = ["N"] }}]
outputs = [{{ name = "y", type = "f32", shape = ["N"] }}]
)",
                                                       elements)},
                    {"ideas.md", "1. Unroll the loop.\n"}});
  watch.time({"new", "fresh", "--target", "cpu"});
  watch.time({"devices", "cpu"});
  watch.time({"add", "./twice"});
  watch.time({"check", "twice", "twice/reference.cpp"});
  watch.time("run, to a champion", {"run", "twice", "--until-idle"});
  const Json prompts = Json::parse(watch.time("ask --json", {"ask", "--json"}));
  watch.time({"tell", prompts.at(0).at("id"), "ideas.md"});
  watch.time({"export", "twice", "-o", "out"});
  watch.time("export --check", {"export", "twice", "-o", "out", "--check"});
  return watch.times;
}

void run(const Given& given) {
  insist(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "orphans can be adopted");
  Json result;
  const auto compare = [&](const char* unit, int small, int large, Times (*measure)(int)) {
    const Times on_small = measure(small);
    const Times on_large = measure(large);
    const bool prints = !given.contains("json");
    if (prints)
      fmt::print("{:<24}{:>12}{:>12}\n", fmt::format("seconds, by {}", unit), small, large);
    for (std::size_t i = 0; i < on_small.size(); ++i) {
      const auto& [command, seconds] = on_small[i];
      result[unit][command] = {seconds, on_large[i].second};
      if (prints) fmt::print("  {:<22}{:>12.2f}{:>12.2f}\n", command, seconds, on_large[i].second);
    }
  };
  compare("kernels", 100, count_given(given, "kernels", 20'000), time_home);
  compare("elements", 4096, count_given(given, "elements", 1 << 20), time_problem);
  if (given.contains("json")) fmt::print("{}\n", to_text(result));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_with_options(argc, argv, kevo::bench::usage, kevo::bench::run);
}
