#include "evo/types/knobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "util/error.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

/// What follows `// knob `, if the line starts so and goes on with `NAME:`.
std::optional<std::string_view> declaration_in(std::string_view line) {
  line = trim(line);
  if (!line.starts_with("//")) return std::nullopt;
  line = trim(line.substr(2));
  if (!line.starts_with("knob ")) return std::nullopt;
  line = trim(line.substr(5));
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos || !is_identifier(trim(line.substr(0, colon)))) {
    return std::nullopt;
  }
  return line;
}

Knob parse_declaration(std::string_view declaration, int line_number) {
  const std::size_t colon = declaration.find(':');
  Knob knob{.name = std::string(trim(declaration.substr(0, colon)))};
  std::string_view values = declaration.substr(colon + 1);
  values = values.substr(0, values.find_first_of("/(#"));  // a remark may follow
  for (std::string_view word : split(values, ',')) {
    word = trim(word);
    const auto value = parse_number<std::int64_t>(word);
    if (!value) {
      throw Error(fmt::format(
          "line {}: knob {} has the value '{}'; list integers, as in `// knob {}: 128, 256`",
          line_number, knob.name, word, knob.name));
    }
    if (std::ranges::count(knob.values, *value) == 0) knob.values.push_back(*value);
  }
  return knob;
}

}  // namespace

std::vector<Knob> parse_knobs(std::string_view source) {
  std::vector<Knob> knobs;
  int line_number = 0;
  for (const std::string_view line : split(source, '\n')) {
    ++line_number;
    const auto declaration = declaration_in(line);
    if (!declaration) continue;
    Knob knob = parse_declaration(*declaration, line_number);
    if (std::ranges::count(knobs, knob.name, &Knob::name) != 0) {
      throw Error(fmt::format("line {}: knob {} is declared twice; keep one declaration",
                              line_number, knob.name));
    }
    knobs.push_back(std::move(knob));
  }
  return knobs;
}

KnobValues choose_knobs(const std::vector<Knob>& knobs, const KnobValues& preferred) {
  KnobValues chosen;
  for (const Knob& knob : knobs) {
    const auto wish = preferred.find(knob.name);
    const bool offered = wish != preferred.end() && std::ranges::count(knob.values, wish->second);
    chosen[knob.name] = offered ? wish->second : knob.values.front();
  }
  return chosen;
}

std::string describe(const KnobValues& values) {
  std::string text;
  for (const auto& [name, value] : values) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  }
  return text;
}

}  // namespace kevo
