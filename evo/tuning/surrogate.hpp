#pragma once

#include <vector>

#include "evo/tuning/knob_space.hpp"

namespace kevo {

/// Gaussian-process regression over a knob space, with a prior of mean 0 and deviation 1. Fitting
/// takes time cubic in the observations, so give it about a hundred at most.
class Surrogate {
 public:
  struct Observation {
    Point point;
    double value = 0;
  };
  struct Estimate {
    double mean = 0;
    double deviation = 1;
  };

  Surrogate(const KnobSpace& space, const std::vector<Observation>& observations);

  /// Adds a point that is being measured: the variance near it shrinks, and the means stay as they
  /// are.
  void add_pending(const Point& point);

  Estimate estimate(const Point& point) const;
  /// Those of `estimate`, at a cost for each that is linear in the observations and not quadratic.
  std::vector<double> means(const std::vector<Point>& points) const;

 private:
  void add(const Point& point, double value);
  double correlation(const Point& a, const Point& b) const;
  /// The point's correlations with the observations, solved against the Cholesky factor.
  std::vector<double> projection(const Point& point) const;

  std::vector<std::vector<double>> correlations_;  ///< By axis, then by distance in levels.
  std::vector<Point> points_;
  std::vector<std::vector<double>> factor_;  ///< The rows of the lower Cholesky factor.
  std::vector<double> whitened_;             ///< The values, solved against that factor.
};

}  // namespace kevo
