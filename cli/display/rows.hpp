// The rows that several commands make of kevod's replies. Each function adds to `rows`.
#pragma once

#include "cli/display/values.hpp"

namespace kevo::cli {

/// Adds nothing if `text` is empty.
void add_row(Rows& rows, const std::string& label, const std::string& text);

/// The time and the speed-up, with their intervals, and the cases.
void add_figures(Rows& rows, const api::Confirmed& confirmed);
/// The share of the roofline and, `in_full`, the resources and the bottleneck.
void add_measurement(Rows& rows, const std::optional<Measurement>& measured, bool in_full = true);
/// Errors by family, the worst first, and the checks of a confirmation.
void add_checks(Rows& rows, const api::Errors& errors, const std::vector<Check>& checks,
                std::size_t max_families = unlimited);
/// A weaker truth, a widened tolerance and the problem's warnings.
void add_caveats(Rows& rows, const api::Conditions& conditions);
/// The reference's time, unless it is the baseline or no kernel.
void add_reference(Rows& rows, const api::ProblemStatus& problem);
/// What `add` found: the device, the reference, every baseline, and the caveats.
void add_validation(Rows& rows, const api::ProblemStatus& problem);
/// From its id to its idea.
void add_champion(Rows& rows, const api::Champion& champion);
/// The latest few, and all that were exported. Each text begins with `lead`.
void add_withdrawals(Rows& rows, const std::vector<Withdrawal>& withdrawals,
                     const std::string& lead = "");
void add_advice(Rows& rows, const api::Champion& champion);
/// The models, with their trouble, or that there is none.
void add_models(Rows& rows, const std::vector<api::Model>& models);

}  // namespace kevo::cli
