// Pieces of text that several commands make from kevod's answers.
#pragma once

#include <string>

#include "cli/display/terminal.hpp"
#include "evo/vocabulary/json.hpp"

namespace kevo::cli {

/// The whole output of a command with --json.
void print_json(const Json& json);

/// A member that is text; empty if it is null or missing.
std::string text_of(const Json& object, const char* member);

void append(Rows& rows, const Rows& more);

/// "THREADS=256 UNROLL=4"
std::string knobs_text(const Json& kernel);

/// "tuner, from a source by some-model"
std::string origin_text(const Json& kernel);

/// The time and the speed-up of a confirmation, with their intervals.
Rows figure_rows(const Json& confirmed);
/// Share of the floor, resources and digest; nothing for null.
Rows measurement_rows(const Json& measurement);
/// Errors by family, and the checks of a confirmation.
Rows evidence_rows(const Json& judged);
/// A widened tolerance and the problem's warnings.
Rows caveat_rows(const Json& conditions);

/// The champion, from its id to its speed-up.
Rows champion_rows(const Json& champion);

/// A problem as `status` and the end of `run` show it.
std::string problem_report(const Json& problem);

/// The models, with their trouble, or that there is none.
Rows model_rows(const Json& models);

}  // namespace kevo::cli
