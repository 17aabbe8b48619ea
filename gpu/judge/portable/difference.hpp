// How far one tensor is from another, summed a segment at a time.
#pragma once

#include "gpu/judge/portable/elements.hpp"

namespace kevo::gpu {

/// A tensor cut into rows, and each long row into segments that can be summed in parallel.
struct Segments {
  static constexpr std::int64_t longest = 8192;

  std::int64_t rows = 1;
  std::int64_t row_length = 1;
  bool transposed = false;  ///< These rows are the tensor's columns.

  KEVO_PORTABLE std::int64_t per_row() const { return (row_length + longest - 1) / longest; }
  KEVO_PORTABLE std::int64_t count() const { return rows * per_row(); }
  KEVO_PORTABLE std::int64_t start(std::int64_t segment) const {
    return segment / per_row() * row_length + segment % per_row() * longest;
  }
  KEVO_PORTABLE std::int64_t length(std::int64_t segment) const {
    const std::int64_t left = row_length - segment % per_row() * longest;
    return left < longest ? left : longest;
  }
  /// The tensor's own index of the element at this place in the rows.
  KEVO_PORTABLE std::int64_t index(std::int64_t place) const {
    return transposed ? place % row_length * rows + place / row_length : place;
  }
};

/// Elements that are not finite stay out of the sums.
struct Difference {
  double expected_squares = 0;
  double expected_max = 0;
  double error_squares = 0;
  double error_max = 0;
  std::int64_t non_finite = 0;  ///< The expected elements that are not finite.
  bool mismatched = false;      ///< An integer, NaN or infinity is not the one expected.
  bool spread = false;          ///< An element is NaN or infinite where a number is expected.

  KEVO_PORTABLE void merge(const Difference& other) {
    expected_squares += other.expected_squares;
    expected_max = expected_max < other.expected_max ? other.expected_max : expected_max;
    error_squares += other.error_squares;
    error_max = error_max < other.error_max ? other.error_max : error_max;
    mismatched = mismatched || other.mismatched;
    spread = spread || other.spread;
    non_finite += other.non_finite;
  }

  KEVO_PORTABLE void take_error(const Difference& other) {
    error_squares = other.error_squares;
    error_max = other.error_max;
    mismatched = other.mismatched;
    spread = other.spread;
  }
};

/// The error leaves out what rounding `expected` to the output's type must cost.
KEVO_PORTABLE inline Difference float_difference(double got, double expected, ElementType type) {
  const double rounded = round_to(type, expected);
  if (!is_finite(expected)) {
    const bool both_nan = got != got && expected != expected;
    const bool mismatched = !both_nan && got != expected && got != rounded;
    return {.non_finite = 1, .mismatched = mismatched, .spread = mismatched && got != got};
  }
  Difference difference{.expected_squares = expected * expected, .expected_max = fabs(expected)};
  if (got == rounded) return difference;
  difference.mismatched = difference.spread = !is_finite(got);
  const double error = fabs(got - expected) - (is_finite(rounded) ? fabs(rounded - expected) : 0);
  if (is_finite(got) && error > 0) {
    difference.error_squares = error * error;
    difference.error_max = error;
  }
  return difference;
}

/// Why the reference was run again, to give other values for an output.
enum class Role {
  near_tie,      ///< On inputs moved by allowed rounding. Where it jumps, a kernel may follow it.
  own,           ///< At the declared types. The same holds, and at exact ties too.
  exact_tie,     ///< On inputs moved by next to nothing. What changes must match the truth.
  other_choice,  ///< With other choices where none is specified. What changes is not demanded.
  without_nan,   ///< Twice, with a number for each NaN. What is the same in both need not be NaN.
};

struct Alternate {
  Role role = Role::near_tie;
  Elements values;
};

/// What is excused in an input set that leaves the operation's domain.
struct Excuses {
  bool any_for_nan = false;  ///< Any value, where the reference makes a NaN.
  bool any_for_infinity = false;
  bool spreading = false;  ///< NaN or infinity, as from multiplying one by a zero of padding.
  bool everything = false;
};

struct Comparison {
  static constexpr int max_alternates = 14;

  Elements got;
  Elements expected;
  Segments segments;
  Excuses excuses;
  double min_jump = 0;   ///< A floating alternate nearer than this to the truth is only rounding.
  bool probing = false;  ///< Then exact ties do not count: their jump is no rounding error.
  int alternate_count = 0;
  Alternate alternates[max_alternates];

  /// Of the element at this place in the rows.
  KEVO_PORTABLE Difference at(std::int64_t place) const {
    const std::int64_t index = segments.index(place);
    Difference difference = from(expected, index);
    if (!difference.mismatched && difference.error_max == 0) return difference;
    if (!probing && alternate_count > 0) lessen_by_alternates(difference, index);
    if (is_excused(index, difference)) difference.take_error({});
    return difference;
  }

 private:
  KEVO_PORTABLE Difference from(const Elements& wanted, std::int64_t index) const {
    if (is_floating(got.type))
      return float_difference(got.load(index), wanted.load(index), got.type);
    return {.mismatched = got.load_integer(index) != wanted.load_integer(index)};
  }

  KEVO_PORTABLE static bool differ(const Elements& one, const Elements& other, std::int64_t index) {
    if (!is_floating(one.type)) return one.load_integer(index) != other.load_integer(index);
    const double first = one.load(index);
    const double second = other.load(index);
    if (!is_finite(first) || !is_finite(second)) return is_finite(first) != is_finite(second);
    return fabs(first - second) > 0x1p-20 * fmax(fabs(first), fabs(second));
  }

  KEVO_PORTABLE bool changes(Role role, std::int64_t index) const {
    for (int i = 0; i < alternate_count; ++i) {
      if (alternates[i].role == role && differ(alternates[i].values, expected, index)) return true;
    }
    return false;
  }

  /// Whether a kernel's element may be measured from this alternate instead of the truth.
  KEVO_PORTABLE bool may_follow(int alternate, std::int64_t index) const {
    const Role role = alternates[alternate].role;
    const double value = alternates[alternate].values.load(index);
    const double truth = expected.load(index);
    if (is_floating(got.type) && fabs(value - truth) <= min_jump) return false;
    return role == Role::own || (role == Role::near_tie && !changes(Role::exact_tie, index));
  }

  KEVO_PORTABLE void lessen_by_alternates(Difference& difference, std::int64_t index) const {
    for (int i = 0; i < alternate_count; ++i) {
      if (!may_follow(i, index)) continue;
      const Difference other = from(alternates[i].values, index);
      const bool nearer = difference.mismatched || other.error_max < difference.error_max;
      if (nearer && !other.mismatched) difference.take_error(other);
    }
  }

  /// The reference may have multiplied a NaN by a zero that a kernel skips.
  KEVO_PORTABLE bool owes_nothing_to_nan(std::int64_t index) const {
    for (int i = 0; i + 1 < alternate_count; ++i) {
      if (alternates[i].role != Role::without_nan) continue;
      return alternates[i].values.load(index) == alternates[i + 1].values.load(index);
    }
    return false;
  }

  KEVO_PORTABLE bool is_excused(std::int64_t index, const Difference& difference) const {
    if (probing) return changes(Role::exact_tie, index);
    if (excuses.everything || (excuses.spreading && difference.spread)) return true;
    if (difference.non_finite > 0) {
      const double truth = expected.load(index);
      if (truth != truth ? excuses.any_for_nan || owes_nothing_to_nan(index)
                         : excuses.any_for_infinity)
        return true;
    }
    return changes(Role::other_choice, index);
  }
};

/// One word's share of a checksum. Without the key, no other content can be made to match.
KEVO_PORTABLE inline std::uint64_t checksum_term(std::uint64_t word, std::uint64_t index,
                                                 std::uint64_t key) {
  return mix(word ^ random_bits(key, index));
}

}  // namespace kevo::gpu
