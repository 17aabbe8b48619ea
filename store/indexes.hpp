// What the indexes hold for a record. Writing, migrating, verifying and rebuilding all ask here.
// Private to store/. A `stored` kernel has a hash in place of its source.
#pragma once

#include <optional>
#include <string>

#include "evo/types/idea.hpp"
#include "store/records.hpp"
#include "store/summary.hpp"

namespace kevo::indexes {

std::string rank_key(const Idea& idea);
std::string rank_key(const std::string& problem, const Id& context, const Id& kernel,
                     double time_ms);
std::string summary_key(const Kernel& kernel);
std::string reply_key(const Reply& reply);
std::string cost_key(const Prompt& prompt, const Reply& reply);

KernelSummary summary_of(const Kernel& stored, bool loaded);
ReplyCost cost_of(const Prompt& prompt, const Reply& reply);

/// Adds or replaces the kernel's standing in `context`.
void set_standing(KernelSummary& kernel, const Id& context, const Judgement& screening);

/// Adds the standing to the verdicts and duplicates, or with a `change` of -1 takes it away.
void count(Counters& counters, const Standing& standing, int change);

}  // namespace kevo::indexes
