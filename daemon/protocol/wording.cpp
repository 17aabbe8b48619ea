#include "daemon/protocol/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "evo/vocabulary/text.hpp"

namespace kevo {
namespace {

/// Of the escape sequence that `text` starts with.
std::size_t escape_length(std::string_view text) {
  if (text.starts_with("\x1b[")) {
    const std::size_t last = text.find_first_not_of("0123456789:;<=>?", 2);
    return last == std::string_view::npos ? text.size() : last + 1;
  }
  if (text.starts_with("\x1b]")) {
    const std::size_t end = text.find_first_of("\a\x1b\n", 2);
    return end == std::string_view::npos ? text.size() : end;
  }
  return text.starts_with("\x1b\\") ? 2 : 1;
}

/// Of the UTF-8 character that `text` starts with; 0 if that is malformed or a control character.
std::size_t printable_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned char lead = byte(0);
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7F) || lead == '\n' || lead == '\t' ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (lead < 0xC2 || lead > 0xF4 || length > text.size()) return 0;
  for (std::size_t i = 1; i < length; ++i) {
    if (std::countl_one(byte(i)) != 1) return 0;
  }
  return lead == 0xC2 && byte(1) < 0xA0 ? 0 : length;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    kept += text.substr(0, length);
    text.remove_prefix(length > 0 ? length : escape_length(text));
  }
  return kept;
}

std::string headline(std::string_view text, std::size_t limit) {
  text = trim(text);
  return shortened(text.substr(0, text.find('\n')), limit);
}

std::string time_text(double ms) {
  const auto figure = [](double value, const char* unit) {
    return fmt::format("{:.{}f} {}", value, value < 10 ? 3 : value < 100 ? 2 : 1, unit);
  };
  if (ms < 1) return figure(ms * 1000, "us");
  return ms < 1000 ? figure(ms, "ms") : figure(ms / 1000, "s");
}

std::string span_text(double seconds) {
  const std::int64_t whole = std::llround(std::max(seconds, 0.0));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string short_id(const Id& id) {
  return id.substr(0, 10);
}

std::vector<std::string> near_names(std::string_view typed, const std::vector<std::string>& names) {
  typed = typed.substr(0, 100);
  std::vector<std::string> near;
  for (const std::string& name : names) {
    const bool contains = typed.size() >= 3 && name.find(typed) != std::string::npos;
    if (contains || edit_distance(typed, name) <= 2) near.push_back(name);
  }
  std::ranges::sort(near, {}, [&](const std::string& name) {
    return std::pair(edit_distance(typed, name), name);
  });
  return near;
}

}  // namespace kevo
