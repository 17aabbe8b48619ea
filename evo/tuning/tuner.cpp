#include "evo/tuning/tuner.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "evo/tuning/surrogate.hpp"

namespace kevo {
namespace {

using Observations = std::vector<Surrogate::Observation>;

constexpr std::size_t max_observations = 96;
constexpr std::size_t max_pending_points = 24;
constexpr std::size_t best_points = 4;
constexpr int random_candidates = 96;
/// Above 1 because failing regions have no times, which makes them look unexplored for ever.
constexpr int failure_exponent = 4;

bool is_tried(const Tuner& tuner, const Point& point) {
  return tuner.timed.contains(point) || tuner.failed.contains(point) ||
         tuner.pending.contains(point);
}

/// Fastest first.
Observations ranked(const Tuner& tuner) {
  Observations found;
  for (const auto& [point, score] : tuner.timed) found.push_back({point, score / 1000.0});
  std::ranges::sort(found, {}, [](const auto& each) { return std::tie(each.value, each.point); });
  return found;
}

/// Keeps the first `kept` and a random sample of the rest.
void subsample(Observations& observations, std::size_t kept, Random& random) {
  while (observations.size() > max_observations) {
    std::swap(observations[kept + random.below(observations.size() - kept)], observations.back());
    observations.pop_back();
  }
}

/// Stretches the differences among the fast and squeezes those among the slow, so that a few
/// disasters do not flatten the rest; then scales to mean 0 and deviation 1.
void standardise(Observations& fastest_first) {
  const auto count = static_cast<double>(fastest_first.size());
  const double best = fastest_first.front().value;
  const double typical = fastest_first[fastest_first.size() / 2].value - best;
  double mean = 0;
  for (auto& [point, value] : fastest_first) {
    value = std::log(value - best + std::max(typical, 0.02));
    mean += value / count;
  }
  double variance = 1e-12;
  for (const auto& [point, value] : fastest_first) variance += std::pow(value - mean, 2) / count;
  for (auto& [point, value] : fastest_first) value = (value - mean) / std::sqrt(variance);
}

/// Its mean is the chance that a setting fails.
Surrogate failure_model(const Tuner& tuner, const KnobSpace& space, Random& random) {
  Observations outcomes;
  if (!tuner.failed.empty()) {
    for (const Point& point : tuner.failed) outcomes.push_back({point, 1});
    for (const auto& [point, score] : tuner.timed) outcomes.push_back({point, 0});
    subsample(outcomes, 0, random);
  }
  return {space, outcomes};
}

/// Untried points around the best ones and anywhere; never empty while one is left.
std::vector<Point> candidates(const Tuner& tuner, const KnobSpace& space,
                              const Observations& fastest_first, Random& random) {
  std::set<Point> found;
  const std::size_t leading = std::min(best_points, fastest_first.size());
  for (std::size_t rank = 0; rank < leading; ++rank) {
    for (Point& point : space.neighbours(fastest_first[rank].point)) found.insert(std::move(point));
  }
  for (int draw = 0; draw < random_candidates; ++draw) {
    found.insert(space.any_point(random));
    if (leading == 0) continue;
    found.insert(space.mutated(fastest_first[random.below(leading)].point, 2 + draw % 3, random));
  }
  std::erase_if(found, [&](const Point& point) { return is_tried(tuner, point); });
  if (found.empty()) {
    Point point = space.any_point(random);
    while (is_tried(tuner, point)) point = space.after(point);
    found.insert(point);
  }
  return {found.begin(), found.end()};
}

double expected_improvement(const Surrogate::Estimate& estimate, double best) {
  const double z = (best - estimate.mean) / estimate.deviation;
  const double below = std::erfc(-z / std::numbers::sqrt2) / 2;
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  return estimate.deviation * (z * below + density);
}

Point most_promising(const Tuner& tuner, const KnobSpace& space, Random& random) {
  Observations times = ranked(tuner);
  const std::vector<Point> points = candidates(tuner, space, times, random);
  if (!times.empty()) standardise(times);
  subsample(times, max_observations / 2, random);
  Surrogate time(space, times);
  std::size_t expected = 0;
  for (const Point& point : tuner.pending) {
    if (++expected <= max_pending_points) time.add_pending(point);
  }
  const std::vector<double> risks = failure_model(tuner, space, random).means(points);

  const double best = times.empty() ? 0 : times.front().value;
  Point chosen;
  double highest = -1;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point& point = points[i];
    const double works = std::clamp(1 - risks[i], 0.05, 1.0);
    const double tie_break = 1 + random.uniform() / 100;
    const double score = expected_improvement(time.estimate(point), best) *
                         std::pow(works, failure_exponent) * tie_break;
    if (score > highest) {
      highest = score;
      chosen = point;
    }
  }
  return chosen;
}

}  // namespace

std::optional<KnobValues> Tuner::next(Random& random) {
  if (exhausted()) return std::nullopt;
  const KnobSpace space(knobs);
  Point point = *space.point_of(choose_knobs(knobs));
  if (is_tried(*this, point)) point = most_promising(*this, space, random);
  pending.insert(point);
  return space.values_at(point);
}

void Tuner::record(const KnobValues& values, std::optional<double> time_ms) {
  const std::optional<Point> point = KnobSpace(knobs).point_of(choose_knobs(knobs, values));
  if (!point) return;
  pending.erase(*point);
  timed.erase(*point);
  failed.erase(*point);
  if (time_ms && *time_ms > 0 && std::isfinite(*time_ms)) {
    timed[*point] = static_cast<int>(std::lround(1000 * std::log(*time_ms)));
  } else {
    failed.insert(*point);
  }
}

bool Tuner::exhausted() const {
  return static_cast<double>(tried()) >= KnobSpace(knobs).size();
}

}  // namespace kevo
