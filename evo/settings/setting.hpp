// A strict reader of TOML files. Every mistake throws Error as "FILE:LINE: key cause; fix".
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "util/names.hpp"

namespace kevo {

/// One value of a settings file, or the whole file, which knows where it was written.
/// Each getter throws if the value is of another kind.
class Setting {
 public:
  static constexpr std::size_t max_file_bytes = std::size_t{256} << 10U;

  /// The file's top-level table; `path` is only for messages.
  static Setting parse(std::string_view text, std::string_view path);

  /// Throws on any other key in this table, naming the nearest of these.
  void allow_keys(const std::vector<std::string>& keys) const;
  /// Null if this table lacks the key.
  const Setting* find(std::string_view key) const;
  /// Throws if this table lacks the key.
  const Setting& at(std::string_view key) const;
  /// A table's values in the order of the file.
  const std::vector<Setting>& members() const;
  /// An array's values.
  const std::vector<Setting>& items() const;

  const std::string& text() const;
  std::vector<std::string> texts() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t min = std::numeric_limits<std::int64_t>::min(),
                       std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;
  /// Finite, and written as an integer or not.
  double number(double min = std::numeric_limits<double>::lowest(),
                double max = std::numeric_limits<double>::max()) const;

  /// The place in `names` of this text, whatever its case.
  std::size_t one_of(const std::vector<std::string>& names) const;
  template <NamedEnum E>
  E choice() const {
    const auto names = names_of(E{});
    return static_cast<E>(one_of({names.begin(), names.end()}));
  }

  bool is_table() const { return std::holds_alternative<Table>(value_); }
  bool is_array() const { return std::holds_alternative<Array>(value_); }
  bool is_text() const { return std::holds_alternative<std::string>(value_); }

  /// The key that this value, or the array around it, was given to.
  const std::string& key() const { return key_; }

  /// Throws Error("FILE:LINE: why").
  [[noreturn]] void fail(std::string_view why) const;

 private:
  struct Table {};
  struct Array {};
  struct Date {};
  struct Builder;

  [[noreturn]] void fail_expecting(std::string_view kind) const;

  std::string place_;  ///< "FILE:LINE"
  std::string key_;
  std::variant<Table, Array, Date, std::string, std::int64_t, double, bool> value_;
  std::vector<Setting> children_;
};

}  // namespace kevo
