// Rows that several commands make from kevod's answers.
#pragma once

#include <string>

#include "cli/display/terminal.hpp"
#include "cli/display/values.hpp"

namespace kevo::cli {

/// The time and the speed-up of a confirmation, with their intervals, and its cases.
Rows figure_rows(const Json& confirmed);
/// The share of the floor; nothing for null.
Rows floor_rows(const Json& measurement);
/// That, the resources and the digest.
Rows measurement_rows(const Json& measurement);
/// Errors by family, the worst first, and the checks of a confirmation.
Rows evidence_rows(const Json& judged, std::size_t max_families = unlimited);
/// A weaker truth, a widened tolerance and the problem's warnings.
Rows caveat_rows(const Json& conditions);
/// What `add` found: the device, the reference, every baseline, and the caveats.
Rows validation_rows(const Json& problem);

/// The champion, from its id to its idea.
Rows champion_rows(const Json& champion);

}  // namespace kevo::cli
