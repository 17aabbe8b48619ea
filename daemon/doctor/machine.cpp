#include <fmt/format.h>

#include <algorithm>

#include "daemon/doctor/examinations.hpp"
#include "daemon/judging/compilers.hpp"
#include "daemon/judging/devices/device_list.hpp"
#include "evo/problem/parse_problem.hpp"
#include "util/sandbox_support.hpp"

namespace kevo::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* problem_toml = R"(
name = "doctor"
dims = { N = 4096 }
inputs = [{ name = "x", type = "f32", shape = ["N"] }]
outputs = [{ name = "y", type = "f32", shape = ["N"] }]
)";

constexpr const char* cpu_kernel =
    "void run(Args a) { for (int i = 0; i < N; ++i) a.y[i] = 2 * a.x[i]; }\n";

constexpr const char* escaping_kernel = R"(#include <sys/socket.h>
void run(Args a) {
  socket(AF_UNIX, SOCK_STREAM, 0);
  for (int i = 0; i < N; ++i) a.y[i] = 2 * a.x[i];
}
)";

constexpr const char* cuda_kernel = R"(__global__ void twice(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  a.y[i] = 2 * a.x[i];
}
__host__ __device__ void plan(Plan& p, Args a) { LAUNCH(p, twice, {.grid = N / 256, .block = 256}, a); }
)";

Problem doubling(Target target) {
  Files files{{"problem.toml", fmt::format("target = \"{}\"{}", name_of(target), problem_toml)}};
  if (target == Target::cpu) files["reference.cpp"] = cpu_kernel;
  if (target == Target::cuda) files["reference.cu"] = cuda_kernel;
  return parse_problem(files, "doctor");
}

/// It compiles nothing, so it needs no sandbox.
Finding examine_toolkit(const JudgeSettings& settings, const fs::path& programs, Grade if_not) try {
  CompilerWorkers workers(programs / "kevo-compiler", 1);
  Compilers compilers(workers,
                      {.compile_seconds = settings.compile_seconds, .allow_unconfined = true},
                      Priority::request);
  const Environment found = compilers.describe(Target::cuda);
  return {"toolkit", Grade::ok, fmt::format("{} in {}", found.compiler, found.toolkit)};
} catch (const std::exception& error) {
  return {"toolkit", if_not, error.what()};
}

Finding sanitizer_in(const Confirmation& confirmation) {
  const auto check = std::ranges::find(confirmation.checks, "memcheck", &Check::name);
  const bool ran = check != confirmation.checks.end();
  if (ran && check->outcome == CheckOutcome::passed) {
    return {"sanitizer", Grade::ok, "compute-sanitizer checked a kernel"};
  }
  return {"sanitizer", Grade::warning,
          fmt::format("champions will not be checked for races and stray accesses: {}. Put the "
                      "compute-sanitizer of this toolkit on PATH",
                      ran ? check->detail : "it did not run")};
}

Findings try_the_gpu(Evaluator& cuda) {
  const Confirmation confirmation = cuda.confirm(doubling(Target::cuda), {cuda_kernel}, {});
  if (confirmation.judgement.verdict != Verdict::ok) {
    return {{"gpu", Grade::failed,
             "a sound kernel was not confirmed: " + confirmation.judgement.reason}};
  }
  return {{"gpu", Grade::ok, "a kernel was compiled, verified, timed and confirmed"},
          sanitizer_in(confirmation)};
}

void add_workers(Findings& findings, const Evaluator& cuda, const JudgeSettings& settings) {
  for (const WorkerStatus& worker : cuda.workers()) {
    if (worker.state == WorkerState::busy || worker.detail.empty()) continue;
    findings.push_back({"worker " + worker.name, Grade::warning, worker.detail});
  }
  for (const DeviceSpec& device : list_devices(Target::cuda, settings, {})) {
    if (!settings.yield || device.launched || device.card) continue;
    findings.push_back(
        {"worker " + device.name, Grade::warning,
         "other processes on this GPU go unseen, and may spoil its times. It needs "
         "libnvidia-ml.so.1 and, among mixed models, a UUID in CUDA_VISIBLE_DEVICES"});
  }
}

/// None if it is not to be had now, which `findings` then says.
std::optional<Environment> find_gpu(Evaluator& cuda, Findings& findings, Grade if_not) try {
  const std::vector<WorkerStatus> workers = cuda.workers();
  if (std::ranges::count(workers, WorkerState::yielding, &WorkerStatus::state) ==
      std::ssize(workers)) {
    findings.push_back({"driver", Grade::warning,
                        workers[0].detail + ", so it was not tried. End that process, or set yield "
                                            "= false under [judge]"});
    return std::nullopt;
  }
  return cuda.environment();
} catch (const std::exception& error) {
  findings.push_back({"driver", if_not, error.what()});
  return std::nullopt;
}

}  // namespace

Finding examine_disk(const fs::path& folder) {
  constexpr double comfortable_gb = 2;
  constexpr double min_gb = 0.2;
  std::error_code error;
  const double free_gb = static_cast<double>(fs::space(folder, error).available) / 1e9;
  if (error) return {"disk", Grade::failed, folder.string() + ": " + error.message()};
  const std::string room = fmt::format("{:.1f} GB free in {}", free_gb, folder.string());
  if (free_gb >= comfortable_gb) return {"disk", Grade::ok, room};
  return {"disk", free_gb < min_gb ? Grade::failed : Grade::warning,
          room + ". Free some space, or move KEVO_HOME to a larger disk"};
}

Finding examine_sandbox(Evaluator& cpu) {
  const Problem problem = doubling(Target::cpu);
  const auto judge = [&](const char* source) {
    return cpu.measure(problem, cpu.compile(problem, {source}), {});
  };
  if (const Judgement honest = judge(cpu_kernel); honest.verdict != Verdict::ok) {
    return {"sandbox", Grade::failed, honest.reason};
  }
  if (const std::string gaps = sandbox_gaps(); !gaps.empty()) {
    return {"sandbox", Grade::warning,
            gaps + ". Linux 5.13 or later has the whole sandbox, if Landlock is enabled"};
  }
  if (judge(escaping_kernel).verdict != Verdict::forbidden) {
    return {"sandbox", Grade::failed, "a forbidden system call was not stopped"};
  }
  return {"sandbox", Grade::ok, "a CPU kernel ran, and a forbidden system call was stopped"};
}

Findings examine_gpu(Evaluator& cuda, const JudgeSettings& settings, const fs::path& programs,
                     bool needed) {
  const Grade if_not = needed || !nvml::cards().empty() ? Grade::failed : Grade::warning;
  Findings findings{examine_toolkit(settings, programs, if_not)};
  const std::optional<Environment> gpu = find_gpu(cuda, findings, if_not);
  if (!gpu) {
    findings.push_back({"sanitizer", Grade::warning, "not tried, since that takes a GPU"});
    return findings;
  }
  findings.push_back({"driver", Grade::ok, fmt::format("{} on {}", gpu->driver, gpu->device)});
  std::ranges::move(try_the_gpu(cuda), std::back_inserter(findings));
  add_workers(findings, cuda, settings);
  return findings;
}

}  // namespace kevo::doctor
