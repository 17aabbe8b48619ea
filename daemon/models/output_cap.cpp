#include "daemon/models/output_cap.hpp"

#include <algorithm>

namespace kevo::models {
namespace {

constexpr std::int64_t usual_bytes_per_token = 3;
constexpr std::int64_t min_useful_cap = 4000;

}  // namespace

OutputCap::OutputCap(const ModelSettings& model)
    : configured_(model.max_output_tokens),
      window_(model.context_tokens),
      raises_(model.cap_raises),
      limit_(configured_ << raises_),
      enforced_(model.api != Api::command) {}

std::int64_t OutputCap::preferred(const OutputNeeds& needs, std::int64_t prompt_bytes) const {
  const std::int64_t longest = needs.empty() ? 0 : std::ranges::max(needs);
  const std::int64_t room = window_ - prompt_bytes / usual_bytes_per_token;
  return std::min(std::max(configured_, std::min(longest, room)), limit_);
}

std::int64_t OutputCap::minimum(const OutputNeeds& needs, std::int64_t prompt_bytes) const {
  const std::int64_t full = preferred(needs, prompt_bytes);
  if (!enforced_) return full;
  // The upper quartile, so that one reply that looped does not price all later calls out.
  OutputNeeds sorted = needs;
  std::ranges::sort(sorted);
  const std::int64_t usual = sorted.empty() ? 0 : sorted[sorted.size() * 3 / 4];
  return std::min(std::max(usual, std::min(configured_, min_reasoning_tokens)), full);
}

bool OutputCap::lower_below(std::int64_t cap) {
  if (cap > configured_) {
    limit_ = std::min(limit_, configured_);
    return true;
  }
  if (cap / 2 < min_useful_cap) {
    limit_ = configured_ << raises_;  // The cap was not the cause.
    return false;
  }
  limit_ = std::min(limit_, cap / 2);
  return true;
}

}  // namespace kevo::models
