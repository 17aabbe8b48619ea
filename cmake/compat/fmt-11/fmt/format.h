// Since fmt 11, fmt::join is no longer in <fmt/format.h>.
#pragma once

#include_next <fmt/format.h>

#include <fmt/ranges.h>
