// The kernels of one export, and which of them takes which call.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/types/environment.hpp"
#include "evo/types/kernel.hpp"

namespace kevo {

struct Lineup {
  Environment environment;
  Candidate champion;
  /// Empty, or one for each case: the kernel that takes that case's exact dims, if any does.
  std::vector<std::optional<Candidate>> case_champions;
  std::optional<Candidate> fallback;
};

/// A kernel's place in the export. Each has a source file and a namespace of its own.
struct Role {
  std::string name;     ///< "champion", "case2" or "fallback".
  std::string purpose;  ///< For the file's first line.
  Candidate candidate;
};

/// The champion first. A kernel that leads in several cases has one role.
std::vector<Role> roles_of(const Problem& problem, const Lineup& lineup);

/// The role that takes the case's calls. A case keeps the champion if another, which would have a
/// different kernel, cannot be told from it by its dims and scalars.
std::string role_of_case(const Problem& problem, const Lineup& lineup, std::size_t index);

bool falls_back_on_reference(const Problem& problem, const Lineup& lineup);

/// The oldest compute capability, such as 80, for which a CUDA fallback is built.
int fallback_capability(const Problem& problem, const Lineup& lineup);

/// The dispatcher's conditions, for the templates.
Files dispatch_values(const Problem& problem, const Lineup& lineup);

}  // namespace kevo
