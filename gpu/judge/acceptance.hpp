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

  Norms times(double factor) const { return {rms * factor, max * factor}; }
  void widen_to(const Norms& other) {
    *this = {std::max(rms, other.rms), std::max(max, other.max)};
  }
};

Difference merged(const std::vector<Difference>& parts);
Norms error_norms(const Difference& difference, double count);

/// The rows to which the rule applies one by one: along the last axis, or the last few where that
/// alone would give rows too short or too many.
Segments rows_of(const std::vector<std::int64_t>& extents);

/// Along all axes but the last; or the rows, where there would be too many columns.
Segments columns_of(const std::vector<std::int64_t>& extents);

/// The error that a precision class allows, for an output of size and sensitivity 1.
double allowed_unit_error(Precision precision);

/// The significant bits to which a precision class may round operands; 0 from fp32 up.
int operand_bits(Precision precision);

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

/// More draws of the same kinds. Two can miss a kink that lies just beside an element.
std::vector<Probe> further_probes(const std::vector<Probe>& first);

/// The error allowed in one output.
struct Tolerance {
  Norms whole;
  std::vector<Norms> rows;

  void widen_to(const Tolerance& other);
  void multiply(double factor);
};

/// Pools the responses of one output.
class Sensitivity {
 public:
  /// `sizes` compares the truth with itself.
  Sensitivity(const Segments& segments, const std::vector<Difference>& sizes);

  /// `response` compares the probed output with the truth.
  void add(const Probe& probe, const std::vector<Difference>& response);

  /// `truth_spacing` is how coarse the truth's own values are, where they are not doubles.
  Tolerance tolerance(const Problem& problem, double margin = 1, double truth_spacing = 0) const;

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
  };

  Segments segments_;
  Part whole_;
  std::vector<Part> rows_;
  int near_draws_ = 0;
  int far_draws_ = 0;
};

/// What rounding an output's terms could cost.
struct TermError {
  Norms whole;
  double worst_row = 0;  ///< As a multiple of that row's tolerance.
};

/// `response` is to a perturbation of the reference's products, which `gain` scales up to rounding.
TermError term_error(const Segments& segments, const Tolerance& tolerance,
                     const std::vector<Difference>& response, double gain);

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
