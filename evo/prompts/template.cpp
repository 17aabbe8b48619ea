#include "evo/prompts/template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

struct Tag {
  std::size_t begin = 0;
  std::size_t end = 0;
  char sign = 0;  ///< '#', '^', '/', or 0 for a plain field.
  std::string_view name;
};

struct OpenSection {
  std::string_view name;
  bool shown = true;
};

std::optional<Tag> next_tag(std::string_view text, std::size_t from) {
  for (std::size_t at = text.find("{{", from); at != text.npos; at = text.find("{{", at + 1)) {
    const std::size_t close = text.find("}}", at);
    if (close == text.npos) break;
    Tag tag{.begin = at, .end = close + 2, .name = text.substr(at + 2, close - at - 2)};
    if (tag.name.find_first_of("#^/") == 0) {
      tag.sign = tag.name.front();
      tag.name.remove_prefix(1);
    }
    if (!is_identifier(tag.name)) continue;
    // A section's tag on a line of its own leaves no blank line behind.
    const bool starts_line = at == 0 || text[at - 1] == '\n';
    if (tag.sign != 0 && starts_line && text.substr(tag.end).starts_with('\n')) ++tag.end;
    return tag;
  }
  return std::nullopt;
}

const std::string& value_of(const Tag& tag, const Fields& fields, std::string_view file) {
  const auto found = fields.find(tag.name);
  if (found != fields.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& [name, value] : fields) known.push_back(name);
  throw Error(fmt::format("prompt template {} uses the unknown field '{}'; the fields are {}", file,
                          tag.name, fmt::join(known, ", ")));
}

[[noreturn]] void refuse_section(std::string_view file, std::string_view name) {
  throw Error(fmt::format(
      "prompt template {0} has an unbalanced section '{1}'; pair {{{{#{1}}}}} with {{{{/{1}}}}}",
      file, name));
}

}  // namespace

std::string render(std::string_view text, const Fields& fields, std::string_view file) {
  std::string result;
  std::vector<OpenSection> open;
  std::size_t done = 0;
  while (const std::optional<Tag> tag = next_tag(text, done)) {
    const bool shown = std::ranges::all_of(open, &OpenSection::shown);
    if (shown) result += text.substr(done, tag->begin - done);
    done = tag->end;
    const std::string& value = value_of(*tag, fields, file);
    if (tag->sign == '/') {
      if (open.empty() || open.back().name != tag->name) refuse_section(file, tag->name);
      open.pop_back();
    } else if (tag->sign != 0) {
      open.push_back({.name = tag->name, .shown = value.empty() == (tag->sign == '^')});
    } else if (shown) {
      result += value;
    }
  }
  if (!open.empty()) refuse_section(file, open.back().name);
  return result += text.substr(done);
}

}  // namespace kevo
