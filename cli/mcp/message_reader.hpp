// Cuts a client's bytes into JSON-RPC messages, one a line, in bounded memory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/json_codec.hpp"

namespace kevo::mcp {

constexpr std::size_t max_message_bytes = 8U << 20U;

struct Line {
  /// With a `fault`, only the outer members, or null. A client waits for an answer with its id.
  Json message;
  std::string fault;  ///< Why the line was not read. Or empty.
};

class MessageReader {
 public:
  /// The lines that `bytes` completes, but for blank ones.
  std::vector<Line> feed(std::string_view bytes);

 private:
  /// JSON text with its inner objects and lists left empty.
  struct Outline {
    void add(std::string_view bytes);

    std::string text;
    std::int64_t depth = 0;
    bool in_string = false;
    bool escaped = false;
  };

  Line take_line();

  std::string line_;
  std::optional<Outline> overlong_;  ///< In place of a line of over `max_message_bytes`.
};

}  // namespace kevo::mcp
