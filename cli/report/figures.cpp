#include "cli/report/figures.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <ctime>

#include "daemon/protocol/format.hpp"
#include "util/text.hpp"

namespace kevo::page {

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
  const std::time_t seconds = when / 1000;
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R %Z", &local)};
}

}  // namespace kevo::page
