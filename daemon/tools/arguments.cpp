#include "daemon/tools/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "evo/problem/problem_files.hpp"
#include "util/json_codec.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::tools {
namespace {

constexpr std::size_t max_quoted_bytes = 40;
/// Looking for a text takes time in proportion to its length, on the loop's thread.
constexpr std::size_t max_search_bytes = 8U << 10U;

Json object_schema(const Json& properties, const std::vector<std::string>& required) {
  return {{"type", "object"},
          {"properties", properties},
          {"required", required},
          {"additionalProperties", false}};
}

Json value_schema(const Parameter& parameter) {
  const Json text = Json::object({{"type", "string"}});
  switch (parameter.kind) {
    case Kind::integer:
      return {{"type", "integer"}, {"minimum", parameter.min}, {"maximum", parameter.max}};
    case Kind::flag:
      return Json::object({{"type", "boolean"}});
    case Kind::knobs:
      return {{"type", "object"}, {"additionalProperties", Json::object({{"type", "integer"}})}};
    case Kind::edits:
      return {
          {"type", "array"},
          {"maxItems", parameter.max},
          {"items", object_schema({{"search", text}, {"replace", text}}, {"search", "replace"})}};
    case Kind::text:
      break;
  }
  Json schema = text;
  if (!parameter.choices.empty()) schema["enum"] = parameter.choices;
  return schema;
}

std::optional<std::int64_t> integer_in(const Json& value) {
  constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
  if (!value.is_number_integer()) return std::nullopt;
  if (value.is_number_unsigned() && value.get<std::uint64_t>() > largest) return std::nullopt;
  return value.get<std::int64_t>();
}

std::string read_text(const Parameter& parameter, const Json& value) {
  if (!value.is_string()) throw Error(fmt::format("`{}` must be a string", parameter.name));
  std::string text = plain_text(value.get_ref<const std::string&>());
  if (!parameter.choices.empty() && std::ranges::count(parameter.choices, text) == 0) {
    throw Error(
        fmt::format("`{}` must be one of: {}", parameter.name, fmt::join(parameter.choices, ", ")));
  }
  if (std::ssize(text) > parameter.max) {
    throw Error(fmt::format("`{}` has {} bytes, and may have {}. Shorten it", parameter.name,
                            text.size(), parameter.max));
  }
  return text;
}

KnobValues read_knobs(const Parameter& parameter, const Json& value) {
  const auto is_integer = [](const Json& each) { return integer_in(each).has_value(); };
  if (!value.is_object() || !std::all_of(value.begin(), value.end(), is_integer) ||
      std::cmp_greater(value.size(), parameter.max)) {
    throw Error(
        fmt::format(R"(`{}` must be an object of up to {} integers, such as {{"TILE": 64}})",
                    parameter.name, parameter.max));
  }
  return value.get<KnobValues>();
}

std::vector<Edit> read_edit_list(const Parameter& parameter, const Json& value) {
  const auto is_edit = [](const Json& each) {
    return each.is_object() && each.size() == 2 && each.contains("search") &&
           each.contains("replace") && each.at("search").is_string() &&
           each.at("replace").is_string();
  };
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), is_edit) ||
      std::cmp_greater(value.size(), parameter.max)) {
    throw Error(fmt::format(
        R"(`{}` must be a list of up to {} objects {{"search": TEXT, "replace": TEXT}})",
        parameter.name, parameter.max));
  }
  std::vector<Edit> edits;
  edits.reserve(value.size());
  for (const Json& each : value) {
    edits.push_back({plain_text(each.at("search").get<std::string>()),
                     plain_text(each.at("replace").get<std::string>())});
    if (edits.back().search.size() > max_search_bytes) {
      throw Error(
          fmt::format("the search of edit {} has over {} bytes. Send a whole `source` instead",
                      edits.size(), max_search_bytes));
    }
  }
  return edits;
}

Arguments::Value read_value(const Parameter& parameter, const Json& value) {
  switch (parameter.kind) {
    case Kind::integer: {
      const std::optional<std::int64_t> number = integer_in(value);
      if (number && *number >= parameter.min && *number <= parameter.max) return *number;
      throw Error(fmt::format("`{}` must be an integer from {} to {}", parameter.name,
                              parameter.min, parameter.max));
    }
    case Kind::flag:
      if (value.is_boolean()) return value.get<bool>();
      throw Error(fmt::format("`{}` must be true or false", parameter.name));
    case Kind::knobs:
      return read_knobs(parameter, value);
    case Kind::edits:
      return read_edit_list(parameter, value);
    case Kind::text:
      break;
  }
  return read_text(parameter, value);
}

Json parse_object(std::string_view text) {
  if (text.size() > max_argument_bytes) {
    throw Error(fmt::format(
        "the arguments have {} bytes, and may have {}. Write less, or edit an earlier kernel",
        text.size(), max_argument_bytes));
  }
  if (trim(text).empty()) return Json::object();
  try {
    Json parsed = Json::parse(text);
    if (parsed.is_null()) return Json::object();
    if (parsed.is_object()) return parsed;
  } catch (const Json::parse_error& error) {
    throw Error(
        error.byte > text.size()
            ? "the arguments end in the middle of their JSON. If they were cut off, write less"
            : fmt::format("the arguments are not valid JSON at byte {}. In a string, "
                          "escape each newline, quote and backslash",
                          error.byte));
  } catch (const Json::out_of_range&) {
    throw Error("a number in the arguments is too large");
  }
  throw Error("the arguments must be one JSON object");
}

bool is_blank(const Json& value) {
  return value.is_string() ? trim(value.get_ref<const std::string&>()).empty() : value.is_null();
}

}  // namespace

std::string schema_of(const Parameters& parameters) {
  Json properties = Json::object();
  std::vector<std::string> required;
  for (const Parameter& parameter : parameters) {
    Json& schema = properties[parameter.name] = value_schema(parameter);
    schema["description"] = parameter.description;
    if (parameter.required) required.push_back(parameter.name);
  }
  return to_text(object_schema(properties, required));
}

Arguments read_arguments(const Parameters& parameters, std::string_view json) {
  const Json given = parse_object(json);
  Arguments arguments;
  for (const auto& item : given.items()) {
    const auto parameter = std::ranges::find(parameters, item.key(), &Parameter::name);
    if (parameter == parameters.end()) {
      std::vector<std::string> names(parameters.size());
      std::ranges::transform(parameters, names.begin(), &Parameter::name);
      const std::string quoted = shortened(item.key(), max_quoted_bytes);
      throw Error(fmt::format("unknown argument '{}'; {}", quoted,
                              names.empty() ? "this tool has none" : name_advice(quoted, names)));
    }
    if (!is_blank(item.value()))
      arguments.values[item.key()] = read_value(*parameter, item.value());
  }
  for (const Parameter& parameter : parameters) {
    if (parameter.required && !arguments.has(parameter.name)) {
      throw Error(fmt::format("`{}` is missing. {}", parameter.name, parameter.description));
    }
  }
  return arguments;
}

}  // namespace kevo::tools
