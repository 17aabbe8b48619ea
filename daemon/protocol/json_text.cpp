#include "daemon/protocol/json_text.hpp"

#include "util/json_codec.hpp"

namespace kevo {

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text, bool throws) {
  return Json::parse(text, nullptr, throws);
}

}  // namespace kevo
