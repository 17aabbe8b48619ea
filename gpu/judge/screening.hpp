#pragma once

#include "gpu/judge/verifier.hpp"

namespace kevo::gpu {

/// Stages 2 and 3: verifies the kernel, then times it. Throws Rejected.
Judgement screen(Verifier& verifier, ProgramUnderTest& tested, const Measure& order,
                 std::uint64_t seed);

/// Sets the time and its spread from each case's samples.
Measurement measurement_from(const std::vector<Case>& cases,
                             const std::vector<std::vector<double>>& samples);

/// For `Measure::only_case`. Throws as `screen` does.
Judgement screen_case(Verifier& verifier, ProgramUnderTest& tested, const Measure& order,
                      std::uint64_t seed);

}  // namespace kevo::gpu
