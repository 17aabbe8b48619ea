#include "daemon/models/wire/event_stream.hpp"

#include <utility>

namespace kevo::models {

std::vector<std::string> EventStream::feed(std::string_view bytes) {
  std::vector<std::string> events;
  for (const char byte : bytes) {
    if (std::exchange(after_carriage_return_, byte == '\r') && byte == '\n') continue;
    if (byte != '\r' && byte != '\n') {
      line_.push_back(byte);
    } else if (std::optional<std::string> data = end_line()) {
      events.push_back(std::move(*data));
    }
  }
  return events;
}

std::optional<std::string> EventStream::finish() {
  if (!line_.empty()) end_line();
  return end_line();
}

std::optional<std::string> EventStream::end_line() {
  const std::string line = std::exchange(line_, {});
  if (line.empty()) return std::exchange(data_, std::nullopt);
  // Other lines are keep-alives, or event names that the data repeats.
  constexpr std::string_view field = "data:";
  if (line.starts_with(field)) {
    std::string_view value = std::string_view(line).substr(field.size());
    if (value.starts_with(' ')) value.remove_prefix(1);
    (data_ ? data_->append("\n") : data_.emplace()).append(value);
  }
  return std::nullopt;
}

}  // namespace kevo::models
