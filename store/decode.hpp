// Private to store/: it pulls in the JSON library.
#pragma once

#include <optional>
#include <string>

#include "evo/vocabulary/json_codec.hpp"

namespace kevo {

template <class T>
std::optional<T> decode(const std::optional<std::string>& stored) {
  if (!stored) return std::nullopt;
  try {
    return Json::parse(*stored).get<T>();
  } catch (const Json::exception& error) {
    throw Error(std::string("a record in the archive is damaged: ") + error.what());
  }
}

}  // namespace kevo
