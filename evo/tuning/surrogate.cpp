#include "evo/tuning/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

namespace kevo {
namespace {

constexpr double noise_variance = 0.02;
/// Knobs have cliffs, so even the next value along is this far away, the whole range being 1.
constexpr double min_distance = 0.25;
/// How fast correlation falls with distance, shared among the axes.
constexpr double correlation_decay = 3;

double dot(const std::vector<double>& shorter, const std::vector<double>& longer) {
  return std::transform_reduce(shorter.begin(), shorter.end(), longer.begin(), 0.0);
}

}  // namespace

Surrogate::Surrogate(const KnobSpace& space, const std::vector<Observation>& observations) {
  const double rate = correlation_decay / std::max(4.0, static_cast<double>(space.axes()));
  for (std::size_t axis = 0; axis < space.axes(); ++axis) {
    std::vector<double>& correlations = correlations_.emplace_back(space.levels(axis), 1.0);
    for (std::size_t apart = 1; apart < correlations.size(); ++apart) {
      const double share =
          static_cast<double>(apart) / static_cast<double>(correlations.size() - 1);
      correlations[apart] = std::exp(-rate * (min_distance + (1 - min_distance) * share));
    }
  }
  for (const Observation& observation : observations) add(observation.point, observation.value);
}

void Surrogate::add_pending(const Point& point) {
  add(point, estimate(point).mean);
}

Surrogate::Estimate Surrogate::estimate(const Point& point) const {
  const std::vector<double> row = projection(point);
  return {.mean = dot(row, whitened_), .deviation = std::sqrt(std::max(1e-9, 1 - dot(row, row)))};
}

std::vector<double> Surrogate::means(const std::vector<Point>& points) const {
  std::vector<double> weights = whitened_;
  for (std::size_t i = weights.size(); i-- > 0;) {
    weights[i] /= factor_[i].back();
    for (std::size_t j = 0; j < i; ++j) weights[j] -= factor_[i][j] * weights[i];
  }
  std::vector<double> means;
  for (const Point& point : points) {
    double& mean = means.emplace_back();
    for (std::size_t i = 0; i < points_.size(); ++i) {
      mean += weights[i] * correlation(point, points_[i]);
    }
  }
  return means;
}

void Surrogate::add(const Point& point, double value) {
  std::vector<double> row = projection(point);
  const double pivot = std::sqrt(std::max(noise_variance, 1 + noise_variance - dot(row, row)));
  whitened_.push_back((value - dot(row, whitened_)) / pivot);
  row.push_back(pivot);
  factor_.push_back(std::move(row));
  points_.push_back(point);
}

double Surrogate::correlation(const Point& a, const Point& b) const {
  double product = 1;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    product *= correlations_[axis][std::abs(a[axis] - b[axis])];
  }
  return product;
}

std::vector<double> Surrogate::projection(const Point& point) const {
  std::vector<double> row;
  row.reserve(points_.size() + 1);
  for (std::size_t i = 0; i < points_.size(); ++i) {
    row.push_back((correlation(point, points_[i]) - dot(row, factor_[i])) / factor_[i].back());
  }
  return row;
}

}  // namespace kevo
