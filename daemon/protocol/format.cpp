#include "daemon/protocol/format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::int64_t minute = 60;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t day = 24 * hour;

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

std::string headline(std::string_view text, std::size_t limit) {
  text = trim(text);
  return shortened(text.substr(0, text.find('\n')), limit);
}

std::string first_sentence(std::string_view text, std::size_t limit) {
  constexpr std::size_t shortest = 20;  // less is a number or an abbreviation
  const std::string line = headline(text, text.size());
  const std::size_t stop = line.find(". ", shortest);
  return shortened(stop == std::string::npos ? line : line.substr(0, stop + 1), limit);
}

std::string time_text(double ms) {
  if (ms < 1) return figure_text(ms * 1000) + " us";
  return ms < 1000 ? figure_text(ms) + " ms" : figure_text(ms / 1000) + " s";
}

std::string span_text(double seconds) {
  const std::int64_t whole = std::llround(std::max(seconds, 0.0));
  if (whole < minute) return fmt::format("{}s", whole);
  if (whole < hour) return fmt::format("{}m {:02}s", whole / minute, whole % minute);
  if (whole < 2 * day) return fmt::format("{}h {:02}m", whole / hour, whole % hour / minute);
  return fmt::format("{}d {:02}h", whole / day, whole % day / hour);
}

std::string age_text(double seconds) {
  const std::string span = span_text(seconds);
  return span.substr(0, span.find(' ')) + " ago";
}

std::string bytes_text(std::int64_t bytes) {
  auto size = static_cast<double>(bytes);
  const char* unit = "B";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (size < 1024) break;
    size /= 1024;
    unit = larger;
  }
  return fmt::format("{:.{}f} {}", size, size < 100 && size != std::floor(size) ? 1 : 0, unit);
}

std::string usd_text(double usd) {
  return fmt::format("${:.{}f}", usd, usd > 0 && usd < 0.01 ? 4 : 2);
}

std::string figure_text(double value) {
  return fmt::format("{:.{}f}", value, value < 10 ? 3 : value < 100 ? 2 : 1);
}

std::string count_text(std::int64_t count) {
  std::string digits = std::to_string(count);
  if (count < 10'000) return digits;
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string short_id(const Id& id) {
  return id.substr(0, 10);
}

std::vector<std::string> near_names(std::string_view typed, const std::vector<std::string>& names) {
  typed = typed.substr(0, 100);
  std::vector<std::string> near;
  for (const std::string& name : names) {
    const bool contains = typed.size() >= 3 && name.find(typed) != std::string::npos;
    if (contains || edit_distance(typed, name) <= (typed.size() > 3 ? 2U : 1U))
      near.push_back(name);
  }
  std::ranges::sort(near, {}, [&](const std::string& name) {
    return std::pair(edit_distance(typed, name), name);
  });
  return near;
}

}  // namespace kevo
