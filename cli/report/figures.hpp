// How the page writes numbers and dates.
#pragma once

#include <string>

#include "evo/types/judgement.hpp"

namespace kevo::page {

/// "41.30 µs"
std::string duration(double ms);

/// "1.15×", "37.0×"
std::string factor(double ratio);

/// "1.147–1.149", with the digits that it takes to tell the ends apart.
std::string bounds(const Interval& ratio);

/// "4.2% faster", "1.98× faster", "3.10× slower"
std::string change(double gain);

/// "2026-03-14 07:30 CET", in the local zone.
std::string date(Timestamp when);

}  // namespace kevo::page
