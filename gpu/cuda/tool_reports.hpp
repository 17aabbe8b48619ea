// Reads what compute-sanitizer and Nsight Compute print.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "evo/types/judgement.hpp"

namespace kevo::gpu {

/// `passed` takes the tool's own clean summary and a run that finished; silence is `not_checked`.
/// `trouble` is why the run did not finish, or empty.
Check read_sanitizer_log(const std::string& tool, std::string_view log, const std::string& trouble);

/// For ncu's `--metrics`.
std::string profiler_metrics();

/// The longest launch's counters, from `--csv` output.
std::map<std::string, double> read_profiler_log(std::string_view log);

}  // namespace kevo::gpu
