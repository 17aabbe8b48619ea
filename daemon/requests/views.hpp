// The JSON that several answers share. Its member names are public: add to them, never rename.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/requests/handlers.hpp"
#include "evo/vocabulary/error.hpp"

namespace kevo::requests {

/// What every report of a time must also tell: the device, a widened tolerance, and warnings.
Json conditions_view(const Problem& problem, const Assessment& assessment);

/// The figures are null unless the verdict is `ok`.
Json confirmation_view(const Confirmation& confirmation);

/// A row of `list`.
Json kernel_view(const Archive& archive, const ProblemRecord& record, const Kernel& kernel);

/// Null if no kernel is confirmed in the problem's present context.
Json champion_view(const Archive& archive, const AddedProblem& added);

/// The ancestry of a kernel along first parents: `{steps, next}`, oldest first. A step is a row of
/// `list`, with `from` (the kernel of the step before) and `gain` (that one's time over this
/// one's). A run of knob variants is one step, and so is a kernel with its failed tries. The work
/// is bounded: unless `next` is empty, the steps before these are the lineage of `next`.
Json lineage_view(const Archive& archive, const ProblemRecord& record, const Id& kernel);

Json problem_view(Context& context, const AddedProblem& added);
Json funnel_view(const Counters& counters);
Json models_view(const ModelDesk& desk);

/// The one id among `matches` that `typed` stands for. Throws Error if there are none or several.
Id only_match(const std::string& typed, const std::vector<Id>& matches, const std::string& what,
              const std::string& cure);

Error no_champion(const std::string& problem);

}  // namespace kevo::requests
