// The translation units that the judge compiles. All of them throw Error on a malformed knob.
#pragma once

#include <string>

#include "evo/types/kernel.hpp"
#include "evo/types/signature.hpp"

namespace kevo {

/// Runs `plan` on one GPU thread: (PlanRecord*, Address workspace, int multiprocessors, Args).
inline constexpr const char* plan_recorder_symbol = "kevo_record_plan";

/// The same for `prepare`, in a kernel that has one.
inline constexpr const char* prepare_recorder_symbol = "kevo_record_prepare";

/// A CPU kernel that prepares has this entry too.
inline constexpr const char* prepare_symbol = "kevo_prepare";

/// PREPARED_BYTES as 64 bits: in a cubin a variable, and in a library an entry that stores it at
/// the start of `prepared`.
inline constexpr const char* prepared_bytes_symbol = "kevo_prepared_bytes";

/// A CPU kernel's library and an export's probe export this: `void (const void* args)`.
inline constexpr const char* entry_symbol = "kevo_entry";

/// A CUDA baseline's library exports this: `const char* (const void* args, CUstream)`, which
/// returns null or what went wrong.
inline constexpr const char* cuda_baseline_symbol = "kevo_baseline";

std::string kernel_unit(const Problem& problem, const Candidate& candidate, Flavour flavour);

/// The reference with float for double. Throws Error where that would not be safe to run.
std::string single_unit(const Problem& problem);

/// The prelude, and stand-ins for the standard headers that NVRTC lacks.
Files nvrtc_headers();

/// Includes the source of `problem.baseline`.
std::string baseline_unit(const Problem& problem);

/// Includes the problem's `inputs.cpp`. Its entry takes the Args of `generator_view`, then the
/// seed.
std::string inputs_unit(const Problem& problem);

/// Calls an export through its public header. It exports what a CPU kernel does; for CUDA, the
/// entries have the form of a baseline's, the size is an entry that returns it, and each thread has
/// a workspace of its own.
std::string export_caller_unit(const Problem& problem);

}  // namespace kevo
