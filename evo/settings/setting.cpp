#include "evo/settings/setting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "util/error.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_quote_length = 60;

template <class Number>
void require_within(const Setting& setting, Number value, Number min, Number max) {
  if (value < min) {
    setting.fail(fmt::format("{} is {}; it must be at least {}", setting.key(), value, min));
  }
  if (value > max) {
    setting.fail(fmt::format("{} is {}; it must be at most {}", setting.key(), value, max));
  }
}

}  // namespace

void Setting::allow_keys(const std::vector<std::string>& keys) const {
  for (const Setting& member : members()) {
    if (std::ranges::count(keys, member.key_) != 0) continue;
    member.fail(fmt::format("unknown key '{}'{}; {}", shortened(member.key_, max_quote_length),
                            key_.empty() ? "" : " in " + key_, name_advice(member.key_, keys)));
  }
}

const Setting* Setting::find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &Setting::key_);
  return found == children_.end() ? nullptr : &*found;
}

const Setting& Setting::at(std::string_view key) const {
  const Setting* found = find(key);
  if (found == nullptr) {
    fail(fmt::format("the key '{}' is missing; add it {}", key,
                     key_.empty() ? "above the first [table]" : "to " + key_));
  }
  return *found;
}

const std::vector<Setting>& Setting::members() const {
  if (!is_table()) fail_expecting("a table");
  return children_;
}

const std::vector<Setting>& Setting::items() const {
  if (is_table()) {
    fail(fmt::format("{0} must be a list; for a list of tables write [[{0}]], not [{0}]", key_));
  }
  if (!is_array()) fail_expecting("a list in [brackets]");
  return children_;
}

const std::string& Setting::text() const {
  if (!is_text()) fail_expecting("text in \"quotes\"");
  return std::get<std::string>(value_);
}

std::vector<std::string> Setting::texts() const {
  std::vector<std::string> all;
  all.reserve(children_.size());
  for (const Setting& item : items()) all.push_back(item.text());
  return all;
}

bool Setting::boolean() const {
  const bool* value = std::get_if<bool>(&value_);
  if (value == nullptr) fail_expecting("true or false");
  return *value;
}

std::int64_t Setting::integer(std::int64_t min, std::int64_t max) const {
  const auto* value = std::get_if<std::int64_t>(&value_);
  if (value == nullptr) fail_expecting("an integer");
  require_within(*this, *value, min, max);
  return *value;
}

double Setting::number(double min, double max) const {
  const auto* whole = std::get_if<std::int64_t>(&value_);
  if (whole == nullptr && !std::holds_alternative<double>(value_)) fail_expecting("a number");
  const double value = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(value_);
  if (!std::isfinite(value)) fail(fmt::format("{} is {}; it must be finite", key_, value));
  require_within(*this, value, min, max);
  return value;
}

std::size_t Setting::one_of(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, folded_name(text()), folded_name);
  if (found == names.end()) {
    fail(fmt::format("{} cannot be '{}'; expected one of: {}", key_,
                     shortened(text(), max_quote_length), fmt::join(names, ", ")));
  }
  return static_cast<std::size_t>(found - names.begin());
}

void Setting::fail(std::string_view why) const {
  throw Error(fmt::format("{}: {}", place_, why));
}

void Setting::fail_expecting(std::string_view kind) const {
  constexpr std::array kinds_of_value{"a table",    "a list",           "a date",   "quoted text",
                                      "an integer", "a decimal number", "a boolean"};
  fail(fmt::format("{} must be {}, not {}", key_, kind, kinds_of_value.at(value_.index())));
}

}  // namespace kevo
