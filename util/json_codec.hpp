// The JSON library with kevo's conventions. Slow to compile: include it from .cpp files only.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "util/error.hpp"
#include "util/json.hpp"
#include "util/names.hpp"

namespace nlohmann {

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json(nullptr);
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

template <kevo::NamedEnum E>
struct adl_serializer<E> {
  static void to_json(json& out, E value) { out = std::string(kevo::name_of(value)); }
  static void from_json(const json& in, E& value) {
    const auto name = in.get<std::string>();
    const std::optional<E> found = kevo::from_name<E>(name);
    if (!found) throw kevo::Error("unknown name '" + name + "'");
    value = *found;
  }
};

}  // namespace nlohmann

namespace kevo {

/// Null also reads as the default, because that is how JSON writes a number that is not finite.
template <class T>
void read_member(const Json& json, const char* name, T& member) {
  const auto found = json.find(name);
  if (found != json.end() && !found->is_null()) found->get_to(member);
}

}  // namespace kevo

#define KEVO_JSON_WRITE(member) json[#member] = value.member;
#define KEVO_JSON_READ(member) kevo::read_member(json, #member, value.member);

/// Defines a struct's conversions: an object with these members under their own names.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KEVO_JSON_FIELDS(Type, ...)                                         \
  void to_json(nlohmann::json& json, const Type& value) {                   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KEVO_JSON_WRITE, __VA_ARGS__)) \
  }                                                                         \
  void from_json(const nlohmann::json& json, Type& value) {                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KEVO_JSON_READ, __VA_ARGS__))  \
  }
// NOLINTEND(bugprone-macro-parentheses)
