// What an imported benchmark's own harness takes: `solution.json`, or GPU MODE's `submission.py`.
#pragma once

#include <string>

#include "gpu/contract/export/exported_kernels.hpp"

namespace kevo {

/// "sol-execbench", "flashinfer-trace" or "gpu-mode".
bool is_benchmark_format(const std::string& format);

/// One file, which holds the export's code. Throws Error unless the problem was imported in a
/// format of that kind, and still fits its `module.json`.
Files solution_files(const Problem& problem, const ExportedKernels& exported,
                     const std::string& format);

/// What stands in the way of handing the solution in; otherwise empty.
std::string solution_warning(const Problem& problem, const std::string& format);

}  // namespace kevo
