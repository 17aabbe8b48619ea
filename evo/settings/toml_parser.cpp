// The only file that sees toml++.

// Some of its assertions fail on malformed input, which the parser goes on to report.
#define TOML_ASSERT(condition) static_assert(true)

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <utility>

#include "evo/settings/setting.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

void check_limits(std::string_view text, std::string_view path) {
  if (text.size() > Setting::max_file_bytes) {
    throw Error(fmt::format("{}: the file is over the limit of {} KiB; is it the right one?", path,
                            Setting::max_file_bytes >> 10U));
  }
  if (text.find('\0') != std::string_view::npos) {
    throw Error(fmt::format("{}: the file is not UTF-8 text; save it as UTF-8", path));
  }
  // toml++ recurses once for each part of a dotted key, without a limit of its own.
  constexpr int max_dots = 500;
  int line_number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++line_number;
    if (std::ranges::count(line, '.') > max_dots) {
      throw Error(fmt::format("{}:{}: the line has over {} dots; break it up", path, line_number,
                              max_dots));
    }
  }
}

}  // namespace

struct Setting::Builder {
  static constexpr int max_depth = 16;

  std::string_view path;

  Setting build(const toml::node& node, std::string_view key, int depth) const {
    Setting setting;
    setting.place_ =
        depth == 0 ? std::string(path) : fmt::format("{}:{}", path, node.source().begin.line);
    setting.key_ = key;
    if (depth > max_depth) setting.fail("the values are nested too deeply");
    if (const auto* table = node.as_table()) {
      setting.children_ = members_of(*table, depth + 1);
    } else if (const auto* array = node.as_array()) {
      setting.value_ = Array{};
      for (const toml::node& item : *array)
        setting.children_.push_back(build(item, key, depth + 1));
    } else if (const auto* text = node.as_string()) {
      setting.value_ = text->get();
    } else if (const auto* integer = node.as_integer()) {
      setting.value_ = integer->get();
    } else if (const auto* number = node.as_floating_point()) {
      setting.value_ = number->get();
    } else if (const auto* boolean = node.as_boolean()) {
      setting.value_ = boolean->get();
    } else {
      setting.value_ = Date{};
    }
    return setting;
  }

  std::vector<Setting> members_of(const toml::table& table, int depth) const {
    std::vector<const toml::key*> keys;
    for (const auto& member : table) keys.push_back(&member.first);
    std::ranges::sort(keys, {}, [](const toml::key* key) {
      return std::pair(key->source().begin.line, key->source().begin.column);
    });
    std::vector<Setting> members;
    members.reserve(keys.size());
    for (const toml::key* key : keys) members.push_back(build(table.at(*key), *key, depth));
    return members;
  }
};

Setting Setting::parse(std::string_view text, std::string_view path) {
  check_limits(text, path);
  try {
    return Builder{path}.build(toml::parse(text), "", 0);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: not valid TOML: {}", path, error.source().begin.line,
                            error.description()));
  }
}

}  // namespace kevo
