// The code of an export, which the judge builds before it crowns a kernel.
#pragma once

#include <string>

#include "evo/vocabulary/kernel.hpp"
#include "evo/vocabulary/problem.hpp"

namespace kevo {

/// The problem's name as an identifier: it names the export's files, functions and target.
std::string export_name(const Problem& problem);

/// `NAME.h`, the source, and the prelude headers that it includes.
Files export_code(const Problem& problem, const Candidate& candidate,
                  const std::string& architecture);

/// A unit that includes the export's source and exports `entry_symbol`. For the CPU it calls the
/// public function with Args; for CUDA it runs the host-compiled plan: see `prelude/plan_probe.h`.
std::string export_probe_unit(const Problem& problem);

/// A unit that includes a CUDA export's source and gives a cubin that can be judged like any other.
std::string export_cubin_unit(const Problem& problem);

}  // namespace kevo
