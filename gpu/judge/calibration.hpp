// The last steps before a kernel is rejected: each finds something that no right kernel could be
// held to on this input set, and widens the truth's allowance for it.
#pragma once

#include "gpu/judge/truth.hpp"

namespace kevo::gpu {

/// Where the reference subtracts nearly equal terms whatever its inputs, as the gradient of a
/// softmax does, an output's error follows those terms and not its own size. Needs the truth's
/// values in fp64.
void allow_for_cancellation(const TruthSources& sources, const InputSet& set, ReferenceRuns& fp64,
                            Truth& truth);

/// The elements that depend on the order of ties or of repeated indices, or that are NaN only
/// because the reference multiplies one by zero.
void find_unspecified(const TruthSources& sources, const InputSet& set, ReferenceRuns& fp64,
                      Truth& truth);

/// The error that the reference itself makes at the declared types and the precision class.
void allow_for_own_error(const TruthSources& sources, const InputSet& set, ReferenceRuns& declared,
                         Truth& truth);

/// Decides whether NaN may spread, and notes the baseline's own error.
void consult_baseline(const TruthSources& sources, const InputSet& set, ReferenceRuns& declared,
                      Truth& truth);

}  // namespace kevo::gpu
