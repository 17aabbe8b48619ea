// Private to store/: it pulls in the JSON library.
#pragma once

#include <optional>
#include <string>

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo {

template <class T>
T parse_record(std::string_view stored) {
  try {
    return Json::parse(stored).get<T>();
  } catch (const Json::exception& error) {
    throw Error(std::string("a record in the archive is damaged: ") + error.what());
  }
}

template <class T>
std::optional<T> decode(const std::optional<std::string>& stored) {
  if (!stored) return std::nullopt;
  return parse_record<T>(*stored);
}

}  // namespace kevo
