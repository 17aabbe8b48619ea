// What there is to ship. Only confirmed figures count.
#pragma once

#include <string>

#include "daemon/protocol/report.hpp"

namespace kevo::page {

using api::Advice;

/// Whether the champion was crowned in the period, and surely beats the baseline.
bool improved(const api::ProblemReport& problem);

/// The whole report in a sentence.
std::string conclusion(const api::Report& report);

/// Exports the problems that improved and have this advice; empty if there are none.
std::string export_command(const api::Report& report, Advice advice);

}  // namespace kevo::page
