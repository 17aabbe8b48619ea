// The values of input tensors: each a pure function of a Fill and an index.
#pragma once

#include "gpu/judge/portable/overlays.hpp"

namespace kevo::gpu {

enum class Pattern {
  normal,
  uniform,
  negated,
  offset,
  far_negative,
  ramp,
  steps,
  heavy_tails,
  spike,
  ties,
  small_integers,
  skewed,
  clustered,  ///< Near a point that the overlay's first axis sets.
  halves,
  powers_of_two,
  constant,  ///< Every element is the gain.
};

/// Multiplies each floating element by 1 + amplitude * (uniform in -1 to 1).
struct Jitter {
  double amplitude = 0;
  std::uint64_t seed = 0;
  bool keeps_ties = false;  ///< Equal values move alike.
  double nan_stand_in = 0;  ///< If not 0, it takes the place of each NaN.
  int bits = 0;  ///< If not 0, elements are rounded to this many significant bits instead.
};

/// Exact values with a meaning of their own, such as -100 for a label to ignore. No jitter moves
/// them, and no scale or range applies to them.
struct Sentinels {
  static constexpr int max_count = 4;

  int count = 0;
  double values[max_count] = {};
  double share = 0.125;  ///< Of the generated elements.

  KEVO_PORTABLE bool contains(double value) const {
    for (int i = 0; i < count; ++i) {
      if (values[i] == value) return true;
    }
    return false;
  }
};

struct Fill {
  Pattern pattern = Pattern::normal;
  std::uint64_t seed = 0;
  double gain = 1;
  std::int64_t count = 0;
  ElementType declared = ElementType::f32;  ///< Values are rounded to it, however they are stored.
  bool ranged = false;  ///< The pattern is fitted between `low` and `high`, not only clamped there.
  double low = 0;
  double high = 0;
  Overlay overlay;
  Jitter jitter;
  Sentinels sentinels;
  Elements given;  ///< If it has data, its values stand in for the pattern.
};

/// About the largest magnitude that a pattern gives at a gain of 1.
constexpr double peak_of(Pattern pattern) {
  const bool large = pattern == Pattern::offset || pattern == Pattern::far_negative ||
                     pattern == Pattern::spike || pattern == Pattern::heavy_tails ||
                     pattern == Pattern::clustered;
  return large ? 1024 : 16;
}

/// In [0, 1).
KEVO_PORTABLE inline double unit_value(std::uint64_t bits) {
  return static_cast<double>(bits >> 11U) * 0x1p-53;
}

/// Box-Muller in float, which is quick on every GPU, and then random low bits for f64 tensors.
KEVO_PORTABLE inline double normal_value(std::uint64_t bits) {
  const float radius = sqrtf(-2 * logf((static_cast<float>(bits >> 41U) + 0.5F) * 0x1p-23F));
  const float angle = static_cast<float>(bits >> 17U & 0xFFFFFFU) * (6.2831853F * 0x1p-24F);
  return radius * cosf(angle) * (1 + static_cast<float>(bits & 0x1FFFFU) * 0x1p-40);
}

KEVO_PORTABLE inline std::int64_t step_length(const Fill& fill) {
  std::int64_t length = 1024;
  while (length > 1 && length * 8 > fill.count) length /= 2;
  return length;
}

/// The value cut to this many significant bits, if that leaves it within the range.
KEVO_PORTABLE inline double shortened_within(double value, int bits, double low, double high) {
  int exponent = 0;
  const double cut = trunc(ldexp(frexp(value, &exponent), bits));
  const double smaller = ldexp(cut, exponent - bits);
  const double larger = ldexp(cut + (value < 0 ? -1 : 1), exponent - bits);
  if (smaller >= low && smaller <= high) return smaller;
  return larger >= low && larger <= high ? larger : value;
}

/// Odd multiples of 2^-1 to 2^-12, which any scale that is a power of two puts half way between
/// integers. The largest magnitude is 127/4 and the whole range 199/4. Both are primes, so a scale
/// taken from them is either exact, as that of int8 is, or makes no ties at all.
KEVO_PORTABLE inline double half_value(std::int64_t index, std::uint64_t bits) {
  if (index % 16 == 3) return 31.75;
  if (index % 16 == 11) return -18;
  return ldexp(static_cast<double>(bits % 16) * 2 - 15, -1 - static_cast<int>(bits / 16 % 12));
}

KEVO_PORTABLE inline double cluster_centre(const Axis& axis, std::int64_t index) {
  const std::uint64_t bits = random_bits(axis.seed, axis.coordinate(index));
  return (bits % 2 == 0 ? 500 : -500) * (1 + unit_value(bits));
}

KEVO_PORTABLE inline double pattern_value(const Fill& fill, std::int64_t index) {
  const std::uint64_t bits = random_bits(fill.seed, index);
  const double normal = normal_value(bits);
  switch (fill.pattern) {
    case Pattern::uniform:
      return unit_value(bits);
    case Pattern::negated:
      return -unit_value(bits);
    case Pattern::offset:
      return 1000 + 0.1 * normal;
    case Pattern::far_negative:
      return -1000 + normal;
    case Pattern::ramp:
      // Not through zero: sorted terms that cancel cost any sum in float more than the rule allows.
      return 8 * static_cast<double>(index) / static_cast<double>(fill.count) + 0.1 * normal;
    case Pattern::steps:
      return normal + (index / step_length(fill) % 4 == 0 ? 10 : 0);
    case Pattern::heavy_tails:
      return normal / sqrt(unit_value(mix(bits)) + 0x1p-16);
    case Pattern::spike:
      return static_cast<std::uint64_t>(index) == mix(fill.seed) % fill.count ? 1000 : normal;
    case Pattern::ties:  // with fewer than these 32, a running sum rounds the same way too often
      return normal_value(random_bits(~fill.seed, bits >> 59U));
    case Pattern::small_integers:
      return static_cast<double>(bits % 7) - 3;
    case Pattern::clustered:
      return cluster_centre(fill.overlay.axes[0], index) + 0.1 * normal;
    case Pattern::halves:
      return half_value(index, bits);
    case Pattern::powers_of_two:
      return ldexp(bits % 4 == 0 ? -1.0 : 1.0, -static_cast<int>(bits / 4 % 3));
    case Pattern::constant:
      return 1;
    default:
      return normal;
  }
}

/// Where an element lies in its input's range, from 0 to 1.
KEVO_PORTABLE inline double range_fraction(const Fill& fill, std::int64_t index) {
  const double unit = unit_value(random_bits(fill.seed, index));
  const double cube = unit * unit * unit;
  switch (fill.pattern) {
    case Pattern::skewed:
    case Pattern::heavy_tails:
      return cube * cube;
    case Pattern::negated:
      return 1 - cube * cube;
    case Pattern::ramp:
      return pattern_value(fill, index) / 8;
    case Pattern::steps:
    case Pattern::ties:
    case Pattern::small_integers:
      return 0.5 + pattern_value(fill, index) / 8;
    default:
      return unit;
  }
}

KEVO_PORTABLE inline double clamped(const Fill& fill, double value) {
  return fmin(fmax(value, fill.low), fill.high);
}

KEVO_PORTABLE inline double unmoved_value(const Fill& fill, std::int64_t index) {
  if (fill.given.data != nullptr) return fill.given.load(index);
  if (fill.sentinels.count > 0) {
    const std::uint64_t bits = random_bits(mix(fill.seed), index);
    const Sentinels& sentinels = fill.sentinels;
    if (unit_value(bits) < sentinels.share) return sentinels.values[mix(bits) % sentinels.count];
  }
  const double replacement = fill.overlay.replacement(index, fill.count);
  if (replacement != 0) return replacement;
  const bool floating = is_floating(fill.declared);
  const double width = fill.high - fill.low + (floating ? 0 : 1);
  // Adding 0 turns the -0 of a zero gain into the +0 that padding holds.
  double raw = fill.ranged
                   ? fill.low + width * range_fraction(fill, index)
                   : fill.gain * fill.overlay.factor(index) * pattern_value(fill, index) + 0.0;
  if (fill.ranged && floating &&
      (fill.pattern == Pattern::halves || fill.pattern == Pattern::powers_of_two)) {
    raw = shortened_within(raw, fill.pattern == Pattern::halves ? 4 : 1, fill.low, fill.high);
  }
  return floating ? round_to(fill.declared, clamped(fill, raw)) : clamped(fill, floor(raw));
}

KEVO_PORTABLE inline double moved_by(const Jitter& jitter, double value, std::int64_t index) {
  if (jitter.bits != 0) {
    int exponent = 0;
    const double digits = rint(ldexp(frexp(value, &exponent), jitter.bits));
    return ldexp(digits, exponent - jitter.bits);
  }
  const std::uint64_t place = jitter.keeps_ties ? same_bits<std::uint64_t>(value) : index;
  return value + value * jitter.amplitude * (2 * unit_value(random_bits(jitter.seed, place)) - 1);
}

KEVO_PORTABLE inline double fill_value(const Fill& fill, std::int64_t index) {
  const Jitter& jitter = fill.jitter;
  const double value = unmoved_value(fill, index);
  if (value != value && jitter.nan_stand_in != 0) return jitter.nan_stand_in;
  if ((jitter.amplitude == 0 && jitter.bits == 0) || !is_floating(fill.declared)) return value;
  if (!is_finite(value) || fill.sentinels.contains(value)) return value;
  const double moved = moved_by(jitter, value, index);
  return fill.ranged && clamped(fill, moved) != moved ? value : moved;
}

}  // namespace kevo::gpu
