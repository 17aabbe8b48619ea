#include "gpu/contract/export/templates.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace kevo {
namespace {

std::string filled_line(std::string_view line, const Files& values) {
  std::string text;
  bool is_key = false;
  for (const std::string_view piece : split(line, '@')) {
    text += is_key ? values.at(std::string(piece)) : std::string(piece);
    is_key = !is_key;
  }
  return text + '\n';
}

}  // namespace

std::string fill_export_template(const std::string& name, const Files& values) {
  std::string text;
  std::vector<bool> conditions;
  for (const std::string_view line : split(trim(export_templates().at(name)), '\n')) {
    if (line.starts_with("@if ")) {
      conditions.push_back(!values.at(std::string(line.substr(4, line.size() - 5))).empty());
    } else if (line == "@else@") {
      conditions.back().flip();
    } else if (line == "@end@") {
      conditions.pop_back();
    } else if (std::ranges::count(conditions, false) == 0) {
      text += filled_line(line, values);
    }
  }
  return text;
}

}  // namespace kevo
