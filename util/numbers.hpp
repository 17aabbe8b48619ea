#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace kevo {

/// The number that is the whole of `text`. `format` is what std::from_chars takes, such as a base.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... format) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, format...);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

/// The number with which `text` starts, or else 0.
template <class Number>
Number leading_number(std::string_view text, auto... format) {
  Number value{};
  std::from_chars(text.begin(), text.end(), value, format...);
  return value;
}

}  // namespace kevo
