#include "cli/display/style.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cwchar>

#include "util/printable.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

/// Both in the order of Style.
constexpr std::string_view marks = "\xF8\xF9\xFA\xFB\xFC\xFD\xFE";
constexpr std::array sequences{"\x1b[0m",  "\x1b[1m",  "\x1b[2m", "\x1b[32m",
                               "\x1b[33m", "\x1b[31m", "\x1b[36m"};

bool is_mark(char byte) {
  return marks.find(byte) != std::string_view::npos;
}

/// Makes the text between the marks printable, and asks what to put for each mark.
template <class Replace>
std::string with_marks_replaced(std::string_view text, Replace replace) {
  std::string result;
  for (;;) {
    const std::size_t mark = text.find_first_of(marks);
    result += printable(text.substr(0, mark));
    if (mark == std::string_view::npos) return result;
    result += replace(text[mark]);
    text.remove_prefix(mark + 1);
  }
}

struct Glyph {
  std::size_t bytes = 1;
  std::size_t width = 1;
};

Glyph first_glyph(std::string_view line) {
  const auto lead = static_cast<unsigned char>(line[0]);
  if (lead < 0x80) return {};
  if (is_mark(line[0])) return {.width = 0};
  const auto bytes = std::min(static_cast<std::size_t>(std::countl_one(lead)), line.size());
  auto code = static_cast<wchar_t>(lead & (0x7FU >> bytes));
  for (const char byte : line.substr(1, bytes - 1)) code = code << 6 | (byte & 0x3F);

  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t usual = uselocale(utf8);
  const int width = wcwidth(code);
  uselocale(usual);
  return {.bytes = bytes, .width = width < 0 ? 1 : static_cast<std::size_t>(width)};
}

/// How many bytes of `line` fit into `width` columns.
std::size_t fitting_bytes(std::string_view line, std::size_t width) {
  std::size_t bytes = 0;
  while (bytes < line.size()) {
    const Glyph glyph = first_glyph(line.substr(bytes));
    if (glyph.width > width) break;
    width -= glyph.width;
    bytes += glyph.bytes;
  }
  return bytes;
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') {
      return contains(value, "UTF-8") || contains(value, "utf8");
    }
  }
  return false;
}

}  // namespace

std::string styled(Style style, std::string_view text) {
  if (style == Style::plain || text.empty()) return std::string(text);
  return marks[static_cast<std::size_t>(style)] + std::string(text) + marks[0];
}

std::string rendered(std::string_view text, bool colour) {
  return with_marks_replaced(text,
                             [&](char mark) { return colour ? sequences[marks.find(mark)] : ""; });
}

std::string one_line(std::string_view text) {
  std::string line = with_marks_replaced(text, [](char mark) { return mark; });
  std::ranges::replace_if(line, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  return line;
}

std::size_t width_of(std::string_view line) {
  std::size_t width = 0;
  while (!line.empty()) {
    const Glyph glyph = first_glyph(line);
    width += glyph.width;
    line.remove_prefix(glyph.bytes);
  }
  return width;
}

std::string cut(std::string_view line, std::size_t width) {
  if (fitting_bytes(line, width) == line.size()) return std::string(line);
  const std::string dots(std::min<std::size_t>(width, 3), '.');
  const std::string kept(line.substr(0, fitting_bytes(line, width - dots.size())));
  return kept + dots + (std::ranges::any_of(kept, is_mark) ? std::string(1, marks[0]) : "");
}

std::vector<std::string> wrapped(std::string_view line, std::size_t width) {
  width = std::max<std::size_t>(width, 2);  // room for any one character
  std::vector<std::string> lines;
  do {
    std::size_t end = fitting_bytes(line, width);
    if (end < line.size()) {
      const std::size_t space = line.substr(0, end + 1).rfind(' ');
      if (space != std::string_view::npos && space > 0) end = space;
    }
    lines.emplace_back(line.substr(0, end));
    line.remove_prefix(std::min(line.find_first_not_of(' ', end), line.size()));
  } while (!line.empty());
  return lines;
}

std::string sparkline(const std::vector<double>& values) {
  using Levels = std::array<const char*, 8>;
  const Levels levels = locale_is_utf8() ? Levels{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}
                                         : Levels{"_", ".", ":", "-", "=", "+", "*", "#"};
  const double top = values.empty() ? 0 : std::ranges::max(values);
  std::string line;
  for (const double value : values) {
    line += levels.at(top > 0 ? std::lround(std::max(value, 0.0) / top * 7) : 0);
  }
  return line;
}

std::string progress_bar(double share, std::size_t width) {
  const auto filled =
      static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * static_cast<double>(width));
  return '[' + styled(Style::accent, std::string(filled, '#')) +
         styled(Style::faint, std::string(width - filled, '.')) + ']';
}

}  // namespace kevo::cli
