#include "daemon/models/health.hpp"

#include <algorithm>

namespace kevo::models {
namespace {

constexpr int failures_before_pause = 4;
constexpr std::int64_t second = 1000;
constexpr std::int64_t minute = 60 * second;
constexpr std::int64_t max_wait = 5 * minute;
constexpr std::int64_t max_hint_length = 60 * minute;

}  // namespace

void Health::fail(Failure failure, Timestamp now) {
  // Calls that were in flight together fail together, and count as one.
  if (failures_ == 0 || failure.started > last_failure_) ++failures_;
  last_failure_ = now;
  trouble_ = std::move(failure.trouble);
  needs_operator_ = failure.needs_operator;

  const std::int64_t first = needs_operator_ ? minute : second;
  const std::int64_t full = std::min(first << std::min(failures_ - 1, 16), max_wait);
  const std::int64_t wait = std::uniform_int_distribution(full * 3 / 4, full)(random_);
  resume_at_ = std::max({resume_at_, now + wait, now + std::min(failure.hint_ms, max_hint_length)});
}

void Health::recover() {
  trouble_.clear();
  failures_ = 0;
  needs_operator_ = false;
}

bool Health::is_paused() const {
  return needs_operator_ || failures_ >= failures_before_pause;
}

}  // namespace kevo::models
