// JSON without the library's slow header. A missing member reads as its default and an unknown one
// is ignored, so members can be added without a migration.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

/// Declares the conversions that KEVO_JSON_FIELDS defines.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KEVO_DECLARE_JSON(Type)                          \
  void to_json(nlohmann::json& json, const Type& value); \
  void from_json(const nlohmann::json& json, Type& value)
// NOLINTEND(bugprone-macro-parentheses)

namespace kevo {

using Json = nlohmann::json;

/// Compact text. Invalid UTF-8, which models and compilers do emit, becomes U+FFFD.
std::string to_text(const Json& json, int indent = -1);

}  // namespace kevo
