#pragma once

#include "evo/settings/setting.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

/// Reads `[dims]`, `[[inputs]]`, `[[outputs]]` and `[[scalars]]` into a problem that has its files.
void parse_signature(const Setting& file, Problem& problem);

/// A number that `type` can hold: whole, if the type is an integer.
double parse_value(const Setting& value, ElementType type);

/// An integer, or an expression in quotes, as an expression.
std::string parse_expression(const Setting& value);

}  // namespace kevo
