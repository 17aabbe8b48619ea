#pragma once

#include <string_view>

#include "evo/settings/setting.hpp"

namespace kevo::config {

// Each sets `value` if `table` has the key, and leaves the default if not.

inline void read(const Setting& table, std::string_view key, std::string& value) {
  if (const Setting* found = table.find(key)) value = found->text();
}

inline void read(const Setting& table, std::string_view key, bool& value) {
  if (const Setting* found = table.find(key)) value = found->boolean();
}

inline void read(const Setting& table, std::string_view key, std::vector<std::string>& value) {
  if (const Setting* found = table.find(key)) value = found->texts();
}

template <class T>
void read_integer(const Setting& table, std::string_view key, T& value, std::int64_t least,
                  std::int64_t most = std::numeric_limits<std::int64_t>::max()) {
  if (const Setting* found = table.find(key)) value = static_cast<T>(found->integer(least, most));
}

template <class T>
void read_number(const Setting& table, std::string_view key, T& value, double least,
                 double most = std::numeric_limits<double>::max()) {
  if (const Setting* found = table.find(key)) value = found->number(least, most);
}

inline void read_seconds(const Setting& table, std::string_view key, double& value) {
  constexpr double day = 24 * 60 * 60;
  read_number(table, key, value, 0.01, day);
}

}  // namespace kevo::config
