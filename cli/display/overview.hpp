// The searches at a glance, as `status`, `watch` and the end of `run` show them.
#pragma once

#include "cli/display/rows.hpp"

namespace kevo::cli {

/// A line for each problem, with its device and baseline, and with a sparkline if any has a
/// `trend`.
std::string champions_listing(const std::vector<api::ProblemStatus>& problems);

/// All that is known of one problem.
std::string problem_report(const api::ProblemStatus& problem);

/// What waits for the user: trouble, champions to export or to review, and prompts to answer.
std::string attention_report(const api::Summary& summary);

/// What is being searched, the workers, the funnel, the models and the spending.
Rows activity_rows(const api::Status& status);

}  // namespace kevo::cli
