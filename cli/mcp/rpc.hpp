// JSON-RPC's responses, and members of a message that may be anything.
#pragma once

#include <string>

#include "util/json_codec.hpp"

namespace kevo::mcp {

enum class Code {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
  unsupported_version = -32022,
};

/// Ends a request with an error response.
struct RpcError : Error {
  RpcError(Code code, const std::string& message) : Error(message), code(code) {}
  Code code;
};

/// Null if there is none, or if `json` is no object.
inline const Json& member(const Json& json, const char* name) {
  static const Json none;
  const auto found = json.find(name);
  return found == json.end() ? none : *found;
}

/// Empty unless the member is a string.
inline std::string text_member(const Json& json, const char* name) {
  const Json& value = member(json, name);
  return value.is_string() ? value.get<std::string>() : "";
}

/// For a request's id, and for a progress token.
inline bool is_id(const Json& value) {
  return value.is_string() || value.is_number_integer();
}

inline Json error_response(const Json& id, Code code, const std::string& message) {
  return {{"jsonrpc", "2.0"},
          {"id", is_id(id) ? id : Json()},
          {"error", {{"code", static_cast<int>(code)}, {"message", message}}}};
}

}  // namespace kevo::mcp
