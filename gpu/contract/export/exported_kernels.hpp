// The kernels of one export, and which of them takes which call.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/types/environment.hpp"
#include "evo/types/kernel.hpp"

namespace kevo {

struct ExportedKernels {
  Environment environment;
  Candidate champion;
  /// Empty, or one for each case: the kernel that takes that case's exact dims, if any does.
  std::vector<std::optional<Candidate>> case_champions;
  std::optional<Candidate> fallback;
  /// The CPU kernels that need no lock: see `Resources::reentrant`.
  std::vector<Candidate> reentrant;
};

/// One kernel of the export. Each has a source file and a namespace of its own.
struct ExportedKernel {
  std::string name;     ///< "champion", "case2" or "fallback".
  std::string purpose;  ///< For the file's first line.
  Candidate candidate;
};

/// The champion first. A kernel that is the champion of several cases is listed once.
std::vector<ExportedKernel> list_kernels(const Problem& problem, const ExportedKernels& exported);

/// The name of the kernel that takes the case's calls. A case keeps the champion if another, which
/// would have a different kernel, cannot be told from it by its dims and scalars.
std::string kernel_name_for_case(const Problem& problem, const ExportedKernels& exported,
                                 std::size_t index);

/// Whether its calls must run one at a time.
bool needs_lock(const Problem& problem, const ExportedKernels& exported,
                const Candidate& candidate);

bool falls_back_on_reference(const Problem& problem, const ExportedKernels& exported);

/// The oldest compute capability, such as 80, for which a CUDA fallback is built.
int fallback_capability(const Problem& problem, const ExportedKernels& exported);

/// The dispatcher's conditions, for the templates.
Files dispatch_values(const Problem& problem, const ExportedKernels& exported);

}  // namespace kevo
