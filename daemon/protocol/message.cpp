#include "daemon/protocol/message.hpp"

#include <fmt/format.h>

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::control {

namespace {

/// Before parsing, since the parser's own callbacks take quadratic time on a list of objects.
void check_shape(std::string_view line, std::int64_t max_values) {
  std::int64_t depth = 0;
  std::int64_t values = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++i;
      continue;
    }
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > max_depth) {
      throw Error(fmt::format("the message nests over {} deep", max_depth));
    }
    if ((c == ',' || c == '[') && ++values > max_values) {
      throw Error(fmt::format("the message has over {} values", max_values));
    }
  }
}

Json decode_within(std::string_view line, std::int64_t max_values) {
  check_shape(line, max_values);
  Json message = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!message.is_object()) throw Error("a message must be one JSON object on one line");
  if (message["version"] != version) {
    throw Error(fmt::format(
        "the message is not in version {} of the protocol. Use a kevo and a kevod of one release",
        version));
  }
  return message;
}

}  // namespace

std::string encode(Json message) {
  message["version"] = version;
  return to_text(message) + '\n';
}

std::string refusal(const std::string& why) {
  return encode({{"tag", nullptr}, {"error", why}});
}

void check_request_shape(std::string_view line) {
  check_shape(line, max_request_values);
}

Json decode(std::string_view line) {
  return decode_within(line, std::numeric_limits<std::int64_t>::max());
}

Json decode_request(std::string_view line) {
  return decode_within(line, max_request_values);
}

}  // namespace kevo::control
