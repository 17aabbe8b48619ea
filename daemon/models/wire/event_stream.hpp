#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kevo::models {

/// Splits server-sent events into their data, wherever the network cuts the bytes.
class EventStream {
 public:
  /// The data of each event that these bytes complete.
  std::vector<std::string> feed(std::string_view bytes);
  /// The data of a last event that no blank line ended.
  std::optional<std::string> finish();

 private:
  std::optional<std::string> end_line();

  std::string line_;
  std::optional<std::string> data_;
  bool after_carriage_return_ = false;
};

}  // namespace kevo::models
