#include "gpu/cuda/tool_reports.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "util/text.hpp"

namespace kevo::gpu {
namespace {

struct Metric {
  std::string_view id;
  const char* name;
};

constexpr const char* duration = "launch_ns";
constexpr std::array metrics{
    Metric{"gpu__time_duration.sum", duration},
    Metric{"dram__throughput.avg.pct_of_peak_sustained_elapsed", "dram_busy_percent"},
    Metric{"dram__bytes.sum", "dram_bytes"},
    Metric{"lts__throughput.avg.pct_of_peak_sustained_elapsed", "l2_busy_percent"},
    Metric{"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", "l1_busy_percent"},
    Metric{"sm__throughput.avg.pct_of_peak_sustained_elapsed", "sm_busy_percent"},
    Metric{"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
           "matrix_busy_percent"},
    Metric{"sm__warps_active.avg.pct_of_peak_sustained_active", "occupancy_percent"},
    Metric{"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "bank_conflicts"}};

/// The tool's own troubles, which it counts among the errors.
bool is_about_the_tool(std::string_view line) {
  constexpr std::array signs{
      "not supported", "Internal Sanitizer Error", "nsupported",      "Failed to",
      "Unable to",     "terminated before",        "didn't terminate"};
  return std::ranges::any_of(signs, [&](const char* sign) { return contains(line, sign); });
}

std::vector<std::string_view> report_lines(std::string_view log) {
  std::vector<std::string_view> lines;
  for (std::string_view line : split(log, '\n')) {
    line = trim(line.substr(std::min(line.find_first_not_of('='), line.size())));
    if (!line.empty() && line != "COMPUTE-SANITIZER" &&
        !contains(line, "Maximum number of hazards"))
      lines.push_back(line);
  }
  return lines;
}

}  // namespace

Check read_sanitizer_log(const std::string& tool, std::string_view log,
                         const std::string& trouble) {
  constexpr std::size_t quoted_lines = 4;
  std::string findings;
  bool summarised = false;
  bool clean = false;
  const std::vector<std::string_view> lines = report_lines(log);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (contains(lines[i], "SUMMARY:")) {
      summarised = true;
      // racecheck only warns of a race within a warp, but lanes need not run in step.
      clean = contains(lines[i], ": 0 errors") || contains(lines[i], "(0 errors, 0 warnings)");
      break;
    }
    if (i == 0 && is_about_the_tool(lines[i])) {
      return {tool, CheckOutcome::not_checked, shortened(lines[i], 200)};
    }
    if (i < quoted_lines) findings += (i > 0 ? " " : "") + shortened(lines[i], 600);
  }
  if (summarised && !clean) return {tool, CheckOutcome::failed, findings};
  if (!trouble.empty()) return {tool, CheckOutcome::not_checked, trouble};
  if (!summarised) return {tool, CheckOutcome::not_checked, "it printed no summary"};
  return {tool, CheckOutcome::passed};
}

std::string profiler_metrics() {
  std::string list;
  for (const Metric& metric : metrics) list += (list.empty() ? "" : ",") + std::string(metric.id);
  return list;
}

std::map<std::string, double> read_profiler_log(std::string_view log) {
  std::map<std::string_view, std::map<std::string, double>> launches;
  for (const std::string_view line : split(log, '\n')) {
    // "id",...,"metric","unit","value": every field is quoted, and values may hold commas.
    const std::vector<std::string_view> pieces = split(line, '"');
    if (pieces.size() < 9) continue;
    const auto metric = std::ranges::find(metrics, pieces[pieces.size() - 6], &Metric::id);
    const std::string value = replace_all(std::string(pieces[pieces.size() - 2]), ",", "");
    char* end = nullptr;
    const double number = std::strtod(value.c_str(), &end);
    const bool measured = end != value.c_str() && std::isfinite(number);
    if (metric != metrics.end() && measured) launches[pieces[1]][metric->name] = number;
  }
  std::map<std::string, double> longest;
  for (auto& [id, counters] : launches) {
    if (longest.empty() || counters[duration] > longest[duration]) longest = counters;
  }
  return longest;
}

}  // namespace kevo::gpu
