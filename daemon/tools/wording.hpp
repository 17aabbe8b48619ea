// Verdicts as a model is told them. A judgement's `feedback` is all that it learns of a failure:
// never the seed, nor the error on each family.
#pragma once

#include "daemon/tools/call.hpp"

namespace kevo::tools {

/// "Kernel 3f9a61c07d (TILE=64)"
std::string kernel_name(const Id& id, const Candidate& candidate);

std::string failure_text(const std::string& subject, const Judgement& judgement);

/// Its screening, beside its parent, the best kernel and the baseline, with the bottleneck.
std::string verdict_text(const Call& call, const Kernel& kernel);

/// What its confirmation showed; empty if it has passed none.
std::string confirmation_text(const Call& call, const Id& kernel);

}  // namespace kevo::tools
