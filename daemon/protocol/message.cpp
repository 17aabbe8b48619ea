#include "daemon/protocol/message.hpp"

#include <fmt/format.h>

#include "evo/vocabulary/json_codec.hpp"

namespace kevo::control {

std::string encode(Json message) {
  message["version"] = version;
  return to_text(message) + '\n';
}

Json decode(std::string_view line) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > max_depth) throw Error(fmt::format("the message nests over {} deep", max_depth));
    return true;
  };
  Json message = Json::parse(line, limit_depth, /*allow_exceptions=*/false);
  if (!message.is_object()) throw Error("a message must be one JSON object on one line");
  if (message["version"] != version) {
    throw Error(fmt::format(
        "the message is not in version {} of the protocol. Use a kevo and a kevod of one release",
        version));
  }
  return message;
}

}  // namespace kevo::control
