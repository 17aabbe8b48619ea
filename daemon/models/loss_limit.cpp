#include "daemon/models/loss_limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace kevo::models {
namespace {

constexpr int misses_before_delay = 10;
constexpr Timestamp minute_ms = 60'000;
constexpr int max_doublings = 7;
constexpr Timestamp forgiven_after_ms = minute_ms * 60 * 24;
/// However dear a model is, it gets the chance to repair its first kernel.
constexpr double min_full_calls = 2.5;
/// A model that has worked is allowed a longer run of bad luck.
constexpr double share_of_useful = 0.5;

}  // namespace

void LossLimit::spend(double usd, Timestamp now) {
  if (usd <= 0) return;
  lost_usd_ = lost_usd(now) + usd;
  last_spent_ = now;
}

void LossLimit::record(KernelResult result, std::string reason, Timestamp now) {
  last_compiled_ = result != KernelResult::unusable;
  if (last_compiled_) useful_usd_ += std::exchange(lost_usd_, 0);
  misses_ = result == KernelResult::right ? 0 : misses_ + 1;
  reason_ = std::move(reason);
  last_miss_ = now;
}

void LossLimit::reset() {
  lost_usd_ = 0;
  misses_ = 0;
}

std::string LossLimit::trouble(double worst_usd, double full_usd, Timestamp now) const {
  const std::string last = reason_.empty() ? "" : fmt::format(" (the last: {})", reason_);
  if (!fits(worst_usd, full_usd, now)) {
    return fmt::format(
        "${:.2f} bought no kernel that compiles{}, so it is not called for a day; a new `kevo run` "
        "tries again, and usd_without_kernel under [budget] sets the limit",
        lost_usd_, last);
  }
  if (now >= last_miss_ + delay()) return "";
  return fmt::format("{} replies in a row gave no right kernel{}, so the next call waits {} min",
                     misses_, last, delay() / minute_ms);
}

bool LossLimit::allows(double worst_usd, double full_usd, double reserved_usd,
                       Timestamp now) const {
  if (delay() > 0 && (reserved_usd > 0 || now < last_miss_ + delay())) return false;
  // A call in flight counts twice, as it may need a second attempt with a higher cap.
  return fits(worst_usd + (last_compiled_ ? 0 : 2 * reserved_usd), full_usd, now);
}

double LossLimit::lost_usd(Timestamp now) const {
  return now < last_spent_ + forgiven_after_ms ? lost_usd_ : 0;
}

bool LossLimit::fits(double usd, double full_usd, Timestamp now) const {
  const double limit = std::max(limit_usd_, min_full_calls * full_usd);
  return lost_usd(now) + usd <= limit + share_of_useful * useful_usd_;
}

Timestamp LossLimit::delay() const {
  if (misses_ < misses_before_delay) return 0;
  return minute_ms << std::min(misses_ - misses_before_delay, max_doublings);
}

}  // namespace kevo::models
