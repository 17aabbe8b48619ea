#include "gpu/cuda/inspection.hpp"

#include <fmt/format.h>

#include "gpu/cuda/kernel_names.hpp"
#include "gpu/cuda/tool_reports.hpp"
#include "gpu/protocol/worker_client.hpp"
#include "gpu/toolkit/toolkit.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

namespace fs = std::filesystem;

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
  const auto program = find_cuda_tool("compute-sanitizer");
  if (!program) return {tool, CheckOutcome::not_checked, "compute-sanitizer is not installed"};
  const auto [log, trouble] =
      watch({*program, "--tool", tool, "--kernel-name-exclude",
             "kns=" + std::string(judge_kernel_prefix), "--report-api-errors", "no",
             "--show-backtrace", "no", "--print-limit", "2", "--demangle", "no"},
            request);
  return read_sanitizer_log(tool, log, trouble);
}

Watched watch_with_ncu(std::vector<std::string> command, ToolRun run, const WorkerLimits& limits) {
  run.is_profiled = true;
  command.insert(command.end(), {"--profile-from-start", "off", "--clock-control", "none",
                                 "--kernel-name", "regex:^(?!kevo_)"});
  return watch(std::move(command), {std::move(run), limits});
}

/// A page of a report as CSV; empty if it cannot be had.
std::string page_of(const fs::path& ncu, const fs::path& report, std::vector<std::string> page) {
  page.insert(page.begin(), {ncu, "--import", report, "--csv", "--print-kernel-base", "mangled"});
  const Descriptor nothing = dev_null();
  const Descriptor output = memory_file({});
  const Process process({.arguments = std::move(page),
                         .environment = current_environment(),
                         .descriptors = {nothing.get(), output.get(), nothing.get()}});
  return process.wait_until(seconds_from_now(30)) == 0 ? read_file(output.path()) : "";
}

}  // namespace

ToolOutput report_from_ncu(const ToolRun& run, const WorkerLimits& limits) {
  const auto program = find_cuda_tool("ncu");
  if (!program) return {.trouble = "Nsight Compute (ncu) is not installed"};
  const ScratchFolder folder;
  const fs::path report = folder.path() / "kernel.ncu-rep";
  std::vector<std::string> command{*program, "--launch-count", "8", "--export", report};
  for (const char* section : {"SpeedOfLight", "ComputeWorkloadAnalysis", "MemoryWorkloadAnalysis",
                              "MemoryWorkloadAnalysis_Tables", "SchedulerStats", "WarpStateStats",
                              "LaunchStats", "Occupancy", "SourceCounters"}) {
    command.insert(command.end(), {"--section", section});
  }
  WorkerLimits patient = limits;  // it replays each launch some twenty times
  patient.sanitizer_seconds *= 2;
  const auto [log, trouble] = watch_with_ncu(command, run, patient);
  if (!fs::exists(report)) {
    const std::size_t error = std::min(log.find("==ERROR=="), log.size());
    return {.trouble = "Nsight Compute wrote no report: " +
                       shortened(trim(error < log.size() ? log.substr(error) : trouble), 400)};
  }
  ToolOutput output{
      .text = page_of(*program, report, {"--page", "details"}),
      .samples = page_of(*program, report, {"--page", "source", "--print-source", "sass"})};
  if (output.text.empty()) output.trouble = "Nsight Compute could not read its own report";
  return output;
}

std::map<std::string, double> profile_with_ncu(const ToolRun& run, const WorkerLimits& limits) {
  const auto program = find_cuda_tool("ncu");
  if (!program) return {};
  return read_profiler_log(
      watch_with_ncu({*program, "--csv", "--print-units", "base", "--metrics", profiler_metrics()},
                     run, limits)
          .log);
}

std::vector<std::future<Check>> start_sanitizers(const ToolRun& run, const WorkerLimits& limits,
                                                 std::launch policy) {
  for (const auto& [tag, symbol] : tagged_kernels(run.kernel.image)) {
    if (symbol.find(judge_kernel_prefix) == std::string::npos) continue;
    throw Fault(Verdict::forbidden, fmt::format("names with {} are the judge's; rename the kernel",
                                                judge_kernel_prefix));
  }
  std::vector<std::future<Check>> checks;
  for (const char* tool : {"memcheck", "racecheck", "synccheck"}) {
    checks.push_back(std::async(policy, sanitize, tool, Request{run, limits}));
  }
  return checks;
}

}  // namespace kevo::gpu
