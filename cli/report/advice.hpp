// What there is to ship. Only confirmed figures count.
#pragma once

#include <string>

#include "daemon/protocol/findings.hpp"

namespace kevo::page {

using findings::Advice;

/// Whether the champion was crowned in the period, and surely beats the baseline.
bool improved(const findings::ProblemFindings& problem);

/// The whole report in a sentence.
std::string conclusion(const findings::Findings& findings);

/// Exports the problems that improved and have this advice; empty if there are none.
std::string export_command(const findings::Findings& findings, Advice advice);

}  // namespace kevo::page
