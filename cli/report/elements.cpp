#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/display/values.hpp"
#include "cli/report/parts.hpp"
#include "daemon/protocol/format.hpp"
#include "util/text.hpp"

namespace kevo::page {
namespace {

std::size_t first_sentence_length(std::string_view text) {
  constexpr std::size_t longest = 280;
  const std::size_t end = first_sentence(text, text.size()).size();
  if (end <= longest) return end;
  const std::size_t space = text.rfind(' ', longest);
  return space == std::string_view::npos ? text.size() : space;
}

}  // namespace

Html meter(double share) {
  return Html(R"(<span class="meter"><i style="width:{:.1f}%"></i></span>)",
              100 * std::clamp(share, 0.0, 1.0));
}

Html idea_text(std::string_view text) {
  text = trim(text);
  const std::size_t length = first_sentence_length(text);
  if (length == text.size()) return Html(R"(<p class="idea">{}</p>)", text);
  return Html(R"(<details class="idea"><summary>{}</summary><p>{}</p></details>)",
              text.substr(0, length), trim(text.substr(length)));
}

Html notice(std::string_view title, const std::vector<std::string>& lines) {
  constexpr std::size_t max_lines = 8;
  constexpr std::size_t max_line_length = 600;
  if (lines.empty()) return {};
  Html items;
  for (std::size_t i = 0; i < std::min(lines.size(), max_lines); ++i) {
    items += Html("<li>{}</li>", shortened(lines[i], max_line_length));
  }
  if (lines.size() > max_lines) items += Html("<li>And {} more.</li>", lines.size() - max_lines);
  return Html(R"(<div class="notice"><b>{}</b><ul>{}</ul></div>)", title, items);
}

std::string duration(double ms) {
  return replace_all(time_text(ms), "us", "µs");
}

std::string factor(double ratio) {
  if (ratio < 0.1) return fmt::format("{:.2g}×", ratio);
  return fmt::format("{:.{}f}×", ratio, ratio < 10 ? 2 : 1);
}

std::string bounds(const Interval& ratio) {
  if (ratio.low <= 0 || ratio.high < ratio.low) return "too few rounds for an interval";
  const int digits = ratio.high - ratio.low < 0.02 ? 3 : 2;
  return fmt::format("{:.{}f}–{:.{}f}", ratio.low, digits, ratio.high, digits);
}

std::string change(double gain) {
  const double ratio = gain < 1 ? 1 / gain : gain;
  if (ratio < 1.0005) return "no change";
  const char* direction = gain < 1 ? "slower" : "faster";
  if (ratio >= 1.5) return fmt::format("{} {}", factor(ratio), direction);
  return fmt::format("{:.1f}% {}", 100 * (ratio - 1), direction);
}

std::string date(Timestamp when) {
  return cli::date_text(when, "%F %R %Z");
}

}  // namespace kevo::page
