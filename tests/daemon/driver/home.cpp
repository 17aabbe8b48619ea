#include "tests/daemon/driver/home.hpp"

#include "evo/types/json.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

constexpr const char* problem_toml = R"(name = "twice"
description = "Doubles a vector."
target = "cpu"
precision = "fp32"

[dims]
N = 16384

[[inputs]]
name = "x"
type = "f32"
shape = ["N"]

[[outputs]]
name = "y"
type = "f32"
shape = ["N"]
)";

// Slow enough that an ordinary kernel beats it even on a busy machine.
constexpr const char* reference = R"(#include <cmath>

void run(Args a) {
  volatile int one = 1;
  for (int repeat = 0; repeat < 20; ++repeat) {
    for (int i = 0; i < N; ++i) a.y[i] = std::ldexp(static_cast<double>(a.x[i]), one);
  }
}
)";

}  // namespace

std::string twice_kernel(const std::string& body) {
  return "void run(Args a) {\n  " + body + "\n}\n";
}

std::string fenced(const std::string& source) {
  return "Here it is.\n\n```cpp\n" + source + "```\n";
}

Home::Home() : programs(bin_dir()) {
  write_files(problem, {{"problem.toml", problem_toml}, {"reference.cpp", reference}});
}

Home::~Home() {
  try {
    if (std::filesystem::exists(home / "kevod.sock")) kevo({"stop"});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the test has its result
  }
}

std::unique_ptr<Process> Home::start(const std::string& program, Words arguments) const {
  arguments.insert(arguments.begin(), {"KEVO_HOME=" + home.string(), programs / program});
  arguments.insert(arguments.begin(), environment.begin(), environment.end());
  // So that no test keeps the real machine awake.
  arguments.insert(arguments.begin(),
                   "DBUS_SYSTEM_BUS_ADDRESS=unix:path=" + (scratch.path() / "bus").string());
  return std::make_unique<Process>(arguments);
}

std::unique_ptr<Process> Home::start_service() const {
  auto service = start("kevod");
  wait_until("kevod is ready", [&] {
    if (!service->running()) throw Error("kevod ended: " + service->err());
    const Outcome ping = kevo({"ping", "--json"});
    return ping.status == 0 && Json::parse(ping.out).at("pid") == service->pid();
  });
  return service;
}

Outcome Home::kevo(const Words& arguments) const {
  return start("kevo", arguments)->wait();
}

Json Home::json(Words arguments) const {
  arguments.emplace_back("--json");
  const Outcome outcome = kevo(arguments);
  if (outcome.status != 0)
    throw Error("kevo " + arguments[0] + " failed: " + outcome.err + outcome.out);
  return Json::parse(outcome.out);
}

void Home::copy_programs() {
  programs = scratch.path() / "copy/bin";
  std::filesystem::create_directories(programs);
  std::filesystem::create_directory_symlink(bin_dir() / "../share", programs / "../share");
  for (const char* name : {"kevo", "kevod", "kevo-compiler", "kevo-runner", "kevo-worker-cpu"}) {
    std::filesystem::copy(bin_dir() / name, programs);
  }
}

void Home::configure(const std::string& toml) const {
  write_files(home, {{"kevo.toml", toml}});
}

std::string Home::file(const std::string& name, const std::string& content) const {
  write_files(scratch.path(), {{name, content}});
  return scratch.path() / name;
}

}  // namespace kevo::test
