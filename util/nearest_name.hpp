#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kevo {

/// Trimmed and in lower case: the form in which names are compared.
std::string folded_name(std::string_view name);

/// The name that `word` most likely misspells, ignoring case; nothing if none is close.
std::optional<std::string> nearest_name(std::string_view word,
                                        const std::vector<std::string>& names);

/// How to go on after "unknown ...; ": "did you mean 'a'?", or else "expected one of: a, b".
std::string name_advice(std::string_view word, const std::vector<std::string>& names);

}  // namespace kevo
