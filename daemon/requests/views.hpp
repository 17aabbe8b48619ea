// The JSON that several answers share. Its member names are public: add to them, never rename.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/requests/handlers.hpp"
#include "util/error.hpp"

namespace kevo::requests {

/// What every report of a time must also tell: the device, how good the truth is, a widened
/// tolerance, and warnings.
Json conditions_view(const Problem& problem, const Validation& validation);

/// The figures are null unless the verdict is `ok`.
Json confirmation_view(const Confirmation& confirmation);

/// Each case of the problem with its figures; empty if the confirmation has none.
Json cases_view(const Problem& problem, const Confirmation& confirmation);

/// A row of `list`.
Json kernel_view(const Archive& archive, const ProblemRecord& record, const Kernel& kernel);

/// Null if no kernel is confirmed in the problem's present context.
Json champion_view(const Archive& archive, const AddedProblem& added);

/// The same, and a case in which another kernel is faster has that one as its `champion`.
Json champion_view(Context& context, const AddedProblem& added);

/// The ancestry of a kernel along first parents: `{steps, next}`, oldest first. A step is a row of
/// `list`, with `from` (the kernel of the step before) and `gain` (that one's time over this
/// one's). A run of knob variants is one step, and so is a kernel with its failed tries. The work
/// is bounded: unless `next` is empty, the steps before these are the lineage of `next`.
Json lineage_view(const Archive& archive, const ProblemRecord& record, const Id& kernel);

/// The time of the champion of 24 hours ago over the present one's; null if there was none.
Json day_gain_view(const Archive& archive, const ProblemRecord& record);

/// The champion's speed-up at even steps over the last 24 hours, or since the first champion if
/// that is less; empty if there is none.
Json trend_view(const Archive& archive, const ProblemRecord& record);

Json problem_view(Context& context, const AddedProblem& added);
Json funnel_view(const Counters& counters);
Json models_view(const ModelDesk& desk);

/// The one id among `matches` that `typed` stands for. Throws Error if there are none or several.
Id only_match(const std::string& typed, const std::vector<Id>& matches, const std::string& what,
              const std::string& cure);

/// The kernel, idea or prompt that `typed` begins the id of. A problem stands for its champion.
Id find_id(Context& context, const Json& typed);

Error no_champion(const std::string& problem);

}  // namespace kevo::requests
