// The searches at a glance, as `status`, `watch` and the end of `run` show them.
#pragma once

#include <string>

#include "cli/display/table.hpp"
#include "evo/types/json.hpp"

namespace kevo::cli {

/// A line for each problem, under its device and baseline. A problem with a `trend` gets a
/// sparkline.
std::string champions_listing(const Json& problems);

/// All that is known of one problem.
std::string problem_report(const Json& problem);

/// What waits for the user: trouble, champions to export or to look into, and parked prompts.
std::string attention_report(const Json& status);

/// What is being searched, the workers, the funnel, the models and the spending.
Rows activity_rows(const Json& status);

/// The models, with their trouble, or that there is none.
Rows model_rows(const Json& models);

/// "$3.20 of $20.00"
std::string spending_text(const Json& status);

/// "softmax: 3f9a61 is the champion", in the colour of its kind.
std::string event_text(const Json& event);

}  // namespace kevo::cli
