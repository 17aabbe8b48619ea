// From the archive's records to the parts that several replies share.
#pragma once

#include "daemon/requests/backend.hpp"

namespace kevo::requests {

/// Empty for the empty string.
std::optional<std::string> if_set(const std::string& text);

api::Conditions conditions_of(const Problem& problem, const Validation& validation);
/// Without the fixed dims.
Case case_view(const Problem& problem, std::size_t index);
api::Confirmed confirmed_view(const Problem& problem, const Confirmation& confirmation);
api::KernelRow kernel_row(const Archive& archive, const ProblemRecord& record,
                          const Kernel& kernel);

/// Empty if no kernel is confirmed in the problem's present context.
std::optional<api::Champion> champion_of(Backend& backend, const AddedProblem& added);
/// A confirmed kernel as if it were the champion, with these kernels for the cases.
api::Champion champion_view(const Archive& archive, const AddedProblem& added, const Id& id,
                            const std::vector<Id>& case_champions);
/// With the gain that it has in the problem's present context.
Idea idea_view(const Archive& archive, const ProblemRecord& record, const Idea& idea);

api::Funnel funnel_of(const Counters& counters);
api::ProblemStatus problem_status(Backend& backend, const AddedProblem& added);
api::Summary summary_of(Backend& backend, const std::vector<AddedProblem>& problems);

// lineage.cpp
api::Lineage lineage_of(const Archive& archive, const ProblemRecord& record, const Id& kernel);

/// The time of the champion of 24 hours ago over the present one's; empty if there was none.
std::optional<double> day_gain(const Archive& archive, const ProblemRecord& record);

/// The champion's speed-up at even steps over the last 24 hours, or since the first champion if
/// that is less; empty if there is none.
std::vector<double> day_trend(const Archive& archive, const ProblemRecord& record);

}  // namespace kevo::requests
