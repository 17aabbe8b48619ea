#include "gpu/cuda/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "gpu/cuda/kernel_names.hpp"
#include "gpu/cuda/tool_reports.hpp"
#include "gpu/protocol/serve.hpp"
#include "gpu/protocol/worker_client.hpp"
#include "util/files.hpp"

namespace kevo::gpu {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_tool(const std::string& name) {
  if (auto on_path = find_program(name)) return on_path;
  const char* home = std::getenv("CUDA_HOME");
  return find_program(fs::path(home != nullptr ? home : KEVO_CUDA_ROOT) / "bin" / name);
}

struct Watched {
  std::string log;
  std::string trouble;
};

Watched watch(std::vector<std::string> tool, const Request& request) {
  const ScratchFolder folder;
  const fs::path log = folder.path() / "log";
  // The Python of an inputs.py is no part of the kernel.
  tool.insert(tool.end(), {"--target-processes", "application-only", "--log-file", log,
                           fs::read_symlink("/proc/self/exe")});
  const double seconds = request.limits.sanitizer_seconds;
  Watched watched;
  try {
    WorkerClient worker(tool);
    const Response response = worker.call(request, seconds);
    const auto* judgement = std::get_if<Judgement>(&response.body);
    if (judgement == nullptr) {
      watched.trouble = std::get<Failure>(response.body).message;
    } else if (judgement->verdict == Verdict::timeout) {
      throw WorkerSilent(judgement->reason);
    } else {
      watched.trouble = judgement->reason;
    }
    worker.wait_for_exit(seconds_from_now(10));
  } catch (const WorkerSilent&) {
    watched.trouble = fmt::format("it took over {:g} s", seconds);
  } catch (const Error& error) {
    watched.trouble = error.what();
  }
  if (fs::exists(log)) watched.log = read_file(log);
  return watched;
}

Check sanitize(const std::string& tool, const Request& request) {
  const auto program = find_tool("compute-sanitizer");
  if (!program) return {tool, CheckOutcome::not_checked, "compute-sanitizer is not installed"};
  const auto [log, trouble] = watch(
      {*program, "--tool", tool, "--kernel-name-exclude", "kns=" + std::string(judge_kernel_prefix),
       "--report-api-errors", "no", "--show-backtrace", "no", "--print-limit", "2"},
      request);
  return read_sanitizer_log(tool, log, trouble);
}

std::map<std::string, double> profile(const Request& request) {
  const auto program = find_tool("ncu");
  if (!program) return {};
  return read_profiler_log(
      watch({*program, "--clock-control", "none", "--kernel-name", "regex:^(?!kevo_)", "--csv",
             "--print-units", "base", "--metrics", profiler_metrics()},
            request)
          .log);
}

}  // namespace

Inspection inspect_with_tools(const ToolRun& run, const WorkerLimits& limits) {
  for (const auto& [tag, symbol] : tagged_kernels(run.kernel.image)) {
    if (symbol.find(judge_kernel_prefix) == std::string::npos) continue;
    throw Fault(Verdict::forbidden, fmt::format("names with {} are the judge's; rename the kernel",
                                                judge_kernel_prefix));
  }
  const Request request{run, limits};
  const auto start = Clock::now();
  // Side by side: they measure no time, and each spends most of its own starting up.
  std::vector<std::future<Check>> running;
  for (const char* tool : {"memcheck", "racecheck", "synccheck"}) {
    running.push_back(std::async(std::launch::async, sanitize, tool, std::cref(request)));
  }
  Inspection inspection;
  for (std::future<Check>& check : running) {
    while (check.wait_for(std::chrono::seconds(1)) != std::future_status::ready) send_heartbeat();
    inspection.checks.push_back(check.get());
    inspection.stage_ms[inspection.checks.back().name] = ms_since(start);
  }
  if (std::ranges::count(inspection.checks, CheckOutcome::failed, &Check::outcome) == 0) {
    const auto profiling = Clock::now();
    ToolRun first_case = run;
    first_case.cases.resize(1);
    inspection.counters = profile({first_case, limits});
    inspection.stage_ms["ncu"] = ms_since(profiling);
  }
  return inspection;
}

}  // namespace kevo::gpu
