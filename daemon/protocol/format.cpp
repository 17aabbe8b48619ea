#include "daemon/protocol/format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::int64_t minute = 60;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t day = 24 * hour;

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

std::string first_error(std::string_view text, std::size_t limit) {
  constexpr std::string_view mark = "error: ";
  const std::size_t error = text.find(mark);
  return headline(error == std::string_view::npos ? text : text.substr(error + mark.size()), limit);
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

std::string counted(std::int64_t count, std::string_view noun, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", count_text(count), plural);
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string short_id(const Id& id) {
  return id.substr(0, 10);
}

std::string withdrawal_text(const Withdrawal& withdrawal) {
  static const std::map<Purpose, const char*> tests{{Purpose::confirm, "a confirmation"},
                                                    {Purpose::audit, "an audit"},
                                                    {Purpose::race, "a race"},
                                                    {Purpose::export_check, "an export's check"}};
  const auto& [kernel, when, purpose, cause, folders] = withdrawal;
  std::string text = short_id(kernel) + " is withdrawn, ";
  if (purpose != Purpose::reject) {
    text += fmt::format("{} in {}: ", name_of(cause.verdict),
                        tests.contains(purpose) ? tests.at(purpose) : "a screening");
  }
  text += headline(cause.reason, 160);
  if (folders.empty()) return text;
  return fmt::format("{}. It was exported to {}", text, fmt::join(folders, ", "));
}

std::string passed_text(const PassedTests& passed) {
  std::string text =
      counted(passed.confirmations, "confirmation") + ", " + counted(passed.audits, "audit");
  if (passed.races > 0) text += ", " + counted(passed.races, "race");
  if (passed.export_checks > 0) text += ", " + counted(passed.export_checks, "export check");
  return text;
}

std::string throttling_text(const Throttling& throttling) {
  const int seen = throttling.repeated + throttling.kept;
  if (seen == 0) return "";
  return fmt::format("the GPU throttled in {}; the figures include {} of them",
                     counted(seen, "round"),
                     throttling.kept > 0 ? std::to_string(throttling.kept) : "none");
}

std::string in_cases_text(const std::vector<int>& indices) {
  std::string text;
  for (const int index : indices) {
    const char* lead = indices.size() == 1 ? " in case " : " in cases ";
    text += fmt::format("{}{}", text.empty() ? lead : ", ", index + 1);
  }
  return text;
}

}  // namespace kevo
