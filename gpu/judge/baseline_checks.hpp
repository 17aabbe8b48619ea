// How a validation times and checks a problem's own programs. `timed` has a set for each case.
#pragma once

#include "gpu/judge/verifier.hpp"

namespace kevo::gpu {

/// The reason for the first input set that the program fails.
std::optional<std::string> first_failure(Verifier& verifier, ProgramUnderTest& tested,
                                         const std::vector<InputSet>& sets);

/// Weighted over the cases. Throws Fault.
double median_time(Verifier& verifier, Program& program, const std::vector<InputSet>& timed);

/// Gives `validation.baselines` their times, and sets the time to beat. Throws Fault.
void time_baselines(Verifier& verifier, const std::vector<Baseline>& baselines,
                    const std::vector<InputSet>& timed, Validation& validation);

/// Warns if the fastest of the main baseline's forms fails a set. Uses up its program.
void check_main_baseline(Verifier& verifier, std::vector<Baseline>& baselines,
                         const std::vector<InputSet>& sets, Validation& validation);

/// The same for all that are only raced, at their own cases. A wrong result on the timed inputs
/// casts doubt on the race. A failure on extreme inputs is only noted, even if the baseline
/// crashes.
void check_raced_baselines(Verifier& verifier, std::vector<Baseline>& baselines,
                           const std::vector<InputSet>& sets, Validation& validation);

}  // namespace kevo::gpu
