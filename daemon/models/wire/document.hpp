#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace kevo::models {

/// A place in JSON that a server sent. Nothing here throws: what is missing, null or of another
/// type reads as empty or zero. Every node keeps the whole document alive.
class Node {
 public:
  /// Invalid UTF-8 and broken surrogates become U+FFFD. Missing if `text` is still not JSON.
  static Node parse(std::string_view text);

  bool exists() const;
  bool is_object() const;

  Node operator[](std::string_view key) const;
  std::vector<Node> items() const;
  /// An array's first item.
  Node first() const;

  std::string_view text() const;
  /// Held between zero and a bound that no sum of them can overflow.
  double number() const;
  std::int64_t count() const { return static_cast<std::int64_t>(number()); }

  /// A copy that is safe to write out: whatever is nested very deep is null in it.
  nlohmann::json copy() const;

 private:
  Node child(const nlohmann::json& value) const;

  std::shared_ptr<const nlohmann::json> value_;
};

}  // namespace kevo::models
