#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kevo {

/// A stretch of each day in local time, which may pass midnight.
struct WorkingHours {
  int from = 0;  ///< Both in minutes after midnight.
  int until = 0;

  /// From "22:00-07:00"; none if it is not like that.
  static std::optional<WorkingHours> parse(std::string_view text);

  bool include(int minute) const;
  bool include_now() const;
  /// "22:00"
  std::string start_text() const;
};

/// The `[service]` table of kevo.toml.
struct ServiceSettings {
  std::optional<WorkingHours> hours;
  bool keep_awake = true;
  std::vector<std::string> hook;
  double hook_seconds = 60;
};

}  // namespace kevo
