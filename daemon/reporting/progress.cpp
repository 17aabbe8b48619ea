// How a problem's best time fell as hours and dollars were spent.
#include <algorithm>

#include "daemon/reporting/report_builder.hpp"

namespace kevo::reporting {
namespace {

constexpr std::size_t max_records = 200;
constexpr std::size_t max_sampled = 400;
constexpr std::size_t max_champions = 40;
constexpr Timestamp minute_ms = 60'000;

/// Evenly, and with the first and the last.
void thin(std::vector<api::Point>& points, std::size_t most) {
  if (points.size() <= most) return;
  for (std::size_t i = 1; i < most; ++i) points[i] = points[i * (points.size() - 1) / (most - 1)];
  points.resize(most);
}

}  // namespace

api::ProgressCurve progress_of(std::vector<Moment> moments, double earlier_best_ms) {
  std::ranges::sort(moments, {}, [](const Moment& at) { return std::pair(at.when, at.kind); });
  api::ProgressCurve progress;
  if (earlier_best_ms > 0) progress.records.push_back({.time_ms = earlier_best_ms});
  api::Point now;
  Timestamp previous = moments.empty() ? 0 : moments.front().when;
  for (const Moment& moment : moments) {
    const Timestamp pause = std::min(moment.when - previous, api::max_pause_minutes * minute_ms);
    previous = moment.when;
    now.hours += static_cast<double>(pause) / (60 * minute_ms);
    now.usd += moment.usd;
    now.time_ms = moment.time_ms;
    if (moment.kind == Moment::Kind::reply) {
      ++now.replies;
    } else if (moment.kind == Moment::Kind::promotion) {
      progress.champions.push_back(now);
    } else if (moment.time_ms > 0) {
      const bool leads = progress.records.empty() || now.time_ms < progress.records.back().time_ms;
      (leads ? progress.records : progress.sample).push_back(now);
    }
  }
  progress.end = now;
  progress.end.time_ms = progress.records.empty() ? 0 : progress.records.back().time_ms;
  thin(progress.records, max_records);
  thin(progress.sample, max_sampled);
  thin(progress.champions, max_champions);
  return progress;
}

}  // namespace kevo::reporting
