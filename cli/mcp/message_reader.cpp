#include "cli/mcp/message_reader.hpp"

#include <fmt/format.h>

#include <utility>

#include "daemon/protocol/json_text.hpp"
#include "daemon/protocol/message.hpp"
#include "util/text.hpp"

namespace kevo::mcp {
namespace {

constexpr std::size_t max_outline_bytes = 4096;

Line unread(const std::string& outline, std::string fault) {
  const Json members = parse_json(outline, /*throws=*/false);
  return {members.is_object() ? members : Json(), std::move(fault)};
}

}  // namespace

void MessageReader::Outline::add(std::string_view bytes) {
  for (const char c : bytes) {
    if (!in_string && (c == '}' || c == ']')) --depth;
    if (depth <= 1 && text.size() < max_outline_bytes) text += c;
    if (!in_string && (c == '{' || c == '[')) ++depth;
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = in_string && c == '\\' && !escaped;
  }
}

std::vector<Line> MessageReader::feed(std::string_view bytes) {
  std::vector<Line> lines;
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    line_ += bytes.substr(0, end);
    if (!overlong_ && line_.size() > max_message_bytes) overlong_ = Outline{};
    if (overlong_) overlong_->add(std::exchange(line_, {}));
    if (end == std::string_view::npos) break;
    bytes.remove_prefix(end + 1);
    if (overlong_ || !trim(line_).empty()) lines.push_back(take_line());
    line_.clear();
  }
  return lines;
}

Line MessageReader::take_line() {
  if (const std::optional<Outline> outline = std::exchange(overlong_, std::nullopt)) {
    return unread(outline->text,
                  fmt::format("the message is over {} MiB", max_message_bytes >> 20U));
  }
  try {
    control::check_request_shape(line_);
    Json message = parse_json(line_, /*throws=*/false);
    if (message.is_discarded()) throw Error("the message is not one line of JSON in UTF-8");
    return {std::move(message), ""};
  } catch (const Error& error) {
    Outline outline;
    outline.add(line_);
    return unread(outline.text, error.what());
  }
}

}  // namespace kevo::mcp
