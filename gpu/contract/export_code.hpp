// The code of an export, which the judge builds in a confirmation.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu/contract/export/exported_kernels.hpp"

namespace kevo {

/// The problem's name as an identifier: it names the export's files, functions and target.
std::string export_name(const Problem& problem);

/// `NAME.h`, the dispatcher, a source for each kernel, and the headers that they include.
Files export_code(const Problem& problem, const ExportedKernels& exported);

/// The files that are compiled, each with its flags.
using SourceFlags = std::map<std::string, std::vector<std::string>>;
SourceFlags export_sources(const Problem& problem, const ExportedKernels& exported);

/// A unit that includes the export's source and exports `entry_symbol`. For the CPU it calls the
/// dispatcher with Args; for CUDA it runs the host-compiled plan: see `prelude/plan_probe.h`.
std::string export_probe_unit(const Problem& problem);

/// `export_caller_unit` and a lone champion's sources as one unit, which compiles faster than
/// three.
std::string export_whole_unit(const Problem& problem);

/// A unit that includes a CUDA export's source and gives a cubin that can be judged like any other.
std::string export_cubin_unit(const Problem& problem);

}  // namespace kevo
