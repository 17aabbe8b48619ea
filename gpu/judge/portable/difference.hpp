// How far one tensor is from another, summed a segment at a time.
#pragma once

#include "gpu/judge/portable/elements.hpp"

namespace kevo::gpu {

/// A tensor cut into rows, and each long row into segments that can be summed in parallel.
struct Segments {
  static constexpr std::int64_t longest = 8192;

  std::int64_t rows = 1;
  std::int64_t row_length = 1;

  KEVO_PORTABLE std::int64_t per_row() const { return (row_length + longest - 1) / longest; }
  KEVO_PORTABLE std::int64_t count() const { return rows * per_row(); }
  KEVO_PORTABLE std::int64_t start(std::int64_t segment) const {
    return segment / per_row() * row_length + segment % per_row() * longest;
  }
  KEVO_PORTABLE std::int64_t length(std::int64_t segment) const {
    const std::int64_t left = row_length - segment % per_row() * longest;
    return left < longest ? left : longest;
  }
};

/// Elements that are not finite stay out of the sums.
struct Difference {
  double expected_squares = 0;
  double expected_max = 0;
  double error_squares = 0;
  double error_max = 0;
  bool mismatched = false;  ///< An integer, NaN or infinity is not the one expected.
  bool unbounded = false;   ///< An expected element is not finite.

  KEVO_PORTABLE void merge(const Difference& other) {
    expected_squares += other.expected_squares;
    expected_max = expected_max < other.expected_max ? other.expected_max : expected_max;
    error_squares += other.error_squares;
    error_max = error_max < other.error_max ? other.error_max : error_max;
    mismatched = mismatched || other.mismatched;
    unbounded = unbounded || other.unbounded;
  }
};

/// The error leaves out what rounding `expected` to the output's type must cost.
KEVO_PORTABLE inline Difference float_difference(double got, double expected, ElementType type) {
  const auto finite = [](double value) {
    return fabs(value) <= range_of(ElementType::f64).highest;
  };
  const double rounded = round_to(type, expected);
  if (!finite(expected)) {
    const bool both_nan = got != got && expected != expected;
    return {.mismatched = !both_nan && got != expected && got != rounded, .unbounded = true};
  }
  Difference difference{.expected_squares = expected * expected, .expected_max = fabs(expected)};
  if (got == rounded) return difference;
  difference.mismatched = !finite(got);
  const double error = fabs(got - expected) - (finite(rounded) ? fabs(rounded - expected) : 0);
  if (finite(got) && error > 0) {
    difference.error_squares = error * error;
    difference.error_max = error;
  }
  return difference;
}

struct Comparison {
  static constexpr int max_alternates = 8;

  Elements got;
  Elements expected;
  Segments segments;
  int alternate_count = 0;
  Elements alternates[max_alternates];  ///< For integers: what near-ties may come out as instead.

  KEVO_PORTABLE Difference at(std::int64_t index) const {
    if (is_floating(got.type)) {
      return float_difference(got.load(index), expected.load(index), got.type);
    }
    const std::int64_t value = got.load_integer(index);
    bool matched = value == expected.load_integer(index);
    for (int i = 0; i < alternate_count && !matched; ++i) {
      matched = value == alternates[i].load_integer(index);
    }
    return {.mismatched = !matched};
  }
};

/// One word's share of a checksum. Without the key, no other content can be made to match.
KEVO_PORTABLE inline std::uint64_t checksum_term(std::uint64_t word, std::uint64_t index,
                                                 std::uint64_t key) {
  return mix(word ^ random_bits(key, index));
}

}  // namespace kevo::gpu
