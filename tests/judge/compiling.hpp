// The real kevo-compiler, which needs no GPU.
#pragma once

#include <string>

#include "gpu/protocol/messages.hpp"

namespace kevo::test {

/// Generous enough for a loaded machine.
gpu::WorkerLimits patient_limits();

/// Marks the test as skipped if kevo was built without the CUDA Toolkit.
bool skip_without_toolkit();

gpu::Compiled compile(const Problem& problem, gpu::Product product, const Candidate& candidate = {},
                      const std::string& architecture = "sm_90a");

/// Fails the test, with the compiler's words, if it is rejected.
gpu::Compiled must_compile(const Problem& problem, gpu::Product product,
                           const Candidate& candidate = {},
                           const std::string& architecture = "sm_90a");

/// Why the source does not compile as a kernel. Fails the test if it does.
std::string compile_error(const Problem& problem, const std::string& source);

}  // namespace kevo::test
