#include "daemon/config/service_settings.hpp"

#include <fmt/format.h>

#include <ctime>

#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr int minutes_a_day = 24 * 60;

std::optional<int> number_in(std::string_view text, unsigned most) {
  const auto value = parse_number<unsigned>(text);
  if (!value || *value > most) return std::nullopt;
  return static_cast<int>(*value);
}

std::optional<int> minute_in(std::string_view text) {
  const auto parts = split(trim(text), ':');
  if (parts.size() != 2 || parts[1].size() != 2) return std::nullopt;
  const auto hour = number_in(parts[0], 24);
  const auto minute = number_in(parts[1], hour == 24 ? 0 : 59);
  return hour && minute ? std::optional(*hour * 60 + *minute) : std::nullopt;
}

}  // namespace

std::optional<WorkingHours> WorkingHours::parse(std::string_view text) {
  const auto ends = split(text, '-');
  if (ends.size() != 2) return std::nullopt;
  const auto from = minute_in(ends[0]);
  const auto until = minute_in(ends[1]);
  if (!from || !until || *from % minutes_a_day == *until) return std::nullopt;
  return WorkingHours{*from % minutes_a_day, *until};
}

bool WorkingHours::include(int minute) const {
  return from < until ? from <= minute && minute < until : from <= minute || minute < until;
}

bool WorkingHours::include_now() const {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return include(local.tm_hour * 60 + local.tm_min);
}

std::string WorkingHours::start_text() const {
  return fmt::format("{:02}:{:02}", from / 60, from % 60);
}

}  // namespace kevo
