#include "util/printable.hpp"

#include <array>
#include <bit>

namespace kevo {
namespace {

/// Of the escape sequence that `text` starts with.
std::size_t escape_length(std::string_view text) {
  if (text.starts_with("\x1b[")) {
    const std::size_t last = text.find_first_not_of("0123456789:;<=>?", 2);
    return last == std::string_view::npos ? text.size() : last + 1;
  }
  if (text.starts_with("\x1b]")) {
    const std::size_t end = text.find_first_of("\a\x1b\n", 2);
    return end == std::string_view::npos ? text.size() : end;
  }
  return text.starts_with("\x1b\\") ? 2 : 1;
}

bool is_control(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool reorders = within(0x202A, 0x202E) || within(0x2066, 0x2069);
  return reorders || within(0x7F, 0x9F) || (code < ' ' && code != '\n' && code != '\t');
}

/// Of the UTF-8 character that `text` starts with; 0 if that is malformed or a control character.
std::size_t printable_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned char lead = byte(0);
  if (lead < 0x80) return is_control(lead) ? 0 : 1;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (std::countl_one(byte(i)) != 1) return 0;
    code = code << 6U | (byte(i) & 0x3FU);
  }
  constexpr std::array<char32_t, 3> min_code{0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool valid = code >= min_code[length - 2] && code <= 0x10FFFF && !is_surrogate;
  return valid && !is_control(code) ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    kept += text.substr(0, length);
    text.remove_prefix(length > 0 ? length : escape_length(text));
  }
  return kept;
}

std::optional<std::size_t> first_unprintable_line(std::string_view text) {
  for (std::size_t line = 1; !text.empty();) {
    if (text.starts_with("\r\n")) text.remove_prefix(1);
    const std::size_t length = printable_length(text);
    if (length == 0) return line;
    if (text.front() == '\n') ++line;
    text.remove_prefix(length);
  }
  return std::nullopt;
}

}  // namespace kevo
