// Single values of kevod's answers, as text.
#pragma once

#include <string>

#include "evo/types/json.hpp"

namespace kevo::cli {

/// In ASCII, which keeps every control character escaped, so that `print` has nothing to remove.
/// An `indent` of -1 gives one line.
std::string json_text(const Json& json, int indent = 2);

/// The whole output of a command with --json.
void print_json(const Json& json);

/// A member that is text; empty if it is null or missing.
std::string text_of(const Json& object, const char* member);

/// "3h ago", for a time that kevod gave.
std::string ago(const Json& timestamp);

/// "722.0 us", or "-" for null.
std::string time_cell(const Json& ms);

/// "1.148x" in the colour of a gain or a loss, or "-" for null.
std::string gain_cell(const Json& gain);

/// "ok", "champion", "wrong" and so on, for a row of `list`.
std::string standing_text(const Json& kernel);

/// "THREADS=256 UNROLL=4"
std::string knobs_text(const Json& kernel);

/// "THREADS 256 -> 512, UNROLL 4 -> 8"
std::string knob_changes(const Json& before, const Json& after);

/// "tuner, from a source by some-model"
std::string origin_text(const Json& kernel);

}  // namespace kevo::cli
