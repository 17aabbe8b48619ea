// A tool declares its parameters once. Its JSON schema and the checking of a call both follow.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "evo/types/knobs.hpp"

namespace kevo::tools {

constexpr std::size_t max_argument_bytes = 512U << 10U;

enum class Kind { text, integer, flag, knobs, edits };

struct Parameter {
  std::string name;
  Kind kind = Kind::text;
  std::string description;
  bool required = false;
  std::int64_t min = 0;    ///< Of an integer.
  std::int64_t max = 200;  ///< Of an integer, of a text's bytes, or of the knobs or edits.
  std::vector<std::string> choices;
};
using Parameters = std::vector<Parameter>;

struct Edit {
  std::string search;
  std::string replace;
};

/// Null and a blank text count as not given, since some models fill in every parameter.
struct Arguments {
  using Value = std::variant<std::string, std::int64_t, bool, KnobValues, std::vector<Edit>>;
  std::map<std::string, Value> values;

  bool has(const std::string& name) const { return values.contains(name); }
  template <class T>
  T get(const std::string& name, const T& otherwise = {}) const {
    return has(name) ? std::get<T>(values.at(name)) : otherwise;
  }
  std::string text(const std::string& name) const { return get<std::string>(name); }
  std::int64_t integer(const std::string& name, std::int64_t otherwise) const {
    return get<std::int64_t>(name, otherwise);
  }
};

/// As JSON text.
std::string schema_of(const Parameters& parameters);

/// Any bytes are acceptable input. Throws Error, in a line or two that tell a model what to change.
Arguments read_arguments(const Parameters& parameters, std::string_view json);

}  // namespace kevo::tools
