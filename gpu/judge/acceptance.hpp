// The acceptance rule: an output may be as far from the truth as rounding the inputs could move it.
// docs/judge.md states it in full.
#pragma once

#include <vector>

#include "evo/types/problem.hpp"
#include "gpu/judge/portable/difference.hpp"

namespace kevo::gpu {

struct Norms {
  double rms = 0;
  double max = 0;
};

/// The rows to which the rule applies one by one: along the last axis, or the last few where that
/// alone would give rows too short or too many.
Segments rows_of(const std::vector<std::int64_t>& extents);

/// The error that a precision class allows, for an output of size and sensitivity 1.
double allowed_unit_error(Precision precision);

/// A run of the reference on inputs moved by a relative amplitude, to see how its outputs respond.
struct Probe {
  double amplitude = 0;
  std::uint64_t draw = 0;
  bool far = false;  ///< As large as an error can be, to see kinks such as ReLU's. For rows only.
};

/// The relative step between neighbouring values of a floating type, at most.
double spacing_of(ElementType type);

/// `min_amplitude` is the smallest move that the reference's tensors can show.
std::vector<Probe> probes_for(Precision precision, std::int64_t min_row, double min_amplitude = 0);

/// The error allowed in one output.
struct Tolerance {
  Norms whole;
  std::vector<Norms> rows;
};

/// Pools the responses of one output.
class Sensitivity {
 public:
  explicit Sensitivity(const Segments& segments);

  /// `response` compares the probed output with the truth.
  void add(const Probe& probe, const std::vector<Difference>& response);

  /// `truth_spacing` is how coarse the truth's own values are, where they are not doubles.
  Tolerance tolerance(const Problem& problem, double truth_spacing = 0) const;

 private:
  struct Pool {
    double mean_squares = 0;
    double max_squares = 0;

    void add(const Difference& difference, double count, double amplitude);
    Norms mean(int draws) const;
  };
  struct Part {
    Norms truth;
    Pool near;
    Pool far;

    void add(const Probe& probe, const Difference& difference, double count);
  };

  Segments segments_;
  Part whole_;
  std::vector<Part> rows_;
  int near_draws_ = 0;
  int far_draws_ = 0;
};

struct Finding {
  double ratio = 0;  ///< The worst error over what is allowed; infinite for a mismatch.
  std::int64_t worst_row = 0;
  std::vector<std::int64_t> bad_rows;

  bool passes() const { return ratio <= 1; }
};

/// An integer output has no tolerance: pass an empty one.
Finding apply_rule(const Segments& segments, const Tolerance& tolerance,
                   const std::vector<Difference>& differences);

}  // namespace kevo::gpu
