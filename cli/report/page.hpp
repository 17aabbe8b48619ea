#pragma once

#include <cstddef>
#include <string>

#include "daemon/protocol/report.hpp"

namespace kevo::page {

/// Diffs, and then whole problems' details, give way to the commands that show them.
constexpr std::size_t max_bytes = 4'500'000;

/// One HTML document with no script, which loads nothing. The news comes first.
std::string render(api::Report report);

/// Whether the champion is new in the period, and surely beats the baseline.
bool improved(const api::ProblemReport& problem);

/// The whole report in a sentence.
std::string conclusion(const api::Report& report);

}  // namespace kevo::page
