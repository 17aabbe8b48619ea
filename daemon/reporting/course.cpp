// How a problem's best time fell as hours and dollars were spent.
#include <algorithm>

#include "daemon/reporting/survey.hpp"

namespace kevo::findings {
namespace {

constexpr std::size_t max_records = 200;
constexpr std::size_t max_sampled = 400;
constexpr std::size_t max_champions = 40;
constexpr Timestamp minute_ms = 60'000;

/// Evenly, and with the first and the last.
void thin(std::vector<Point>& points, std::size_t most) {
  if (points.size() <= most) return;
  for (std::size_t i = 1; i < most; ++i) points[i] = points[i * (points.size() - 1) / (most - 1)];
  points.resize(most);
}

}  // namespace

Course course_of(std::vector<Moment> moments, double earlier_best_ms) {
  std::ranges::sort(moments, {}, [](const Moment& at) { return std::pair(at.when, at.kind); });
  Course course;
  if (earlier_best_ms > 0) course.records.push_back({.time_ms = earlier_best_ms});
  Point now;
  Timestamp previous = moments.empty() ? 0 : moments.front().when;
  for (const Moment& moment : moments) {
    const Timestamp pause = std::min(moment.when - previous, max_pause_minutes * minute_ms);
    previous = moment.when;
    now.hours += static_cast<double>(pause) / (60 * minute_ms);
    now.usd += moment.usd;
    now.time_ms = moment.time_ms;
    if (moment.kind == Moment::Kind::reply) {
      ++now.replies;
    } else if (moment.kind == Moment::Kind::crowning) {
      course.champions.push_back(now);
    } else if (moment.time_ms > 0) {
      const bool leads = course.records.empty() || now.time_ms < course.records.back().time_ms;
      (leads ? course.records : course.sample).push_back(now);
    }
  }
  course.end = now;
  course.end.time_ms = course.records.empty() ? 0 : course.records.back().time_ms;
  thin(course.records, max_records);
  thin(course.sample, max_sampled);
  thin(course.champions, max_champions);
  return course;
}

}  // namespace kevo::findings
