#pragma once

#include "gpu/judge/inputs.hpp"

namespace kevo::gpu {

/// Throws Error unless the values that the problem gives itself are fit to judge with: the same for
/// the same seed, within the ranges that a prompt states, and with no structure that kevo's own
/// values would break at other sizes.
void check_given_inputs(Device& device, const Problem& problem, const InputMaker& inputs,
                        const std::vector<InputSet>& sets);

}  // namespace kevo::gpu
