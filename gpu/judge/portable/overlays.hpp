// What real tensors hold besides a distribution: scales that vary along an axis, padding, masks,
// NaN and infinity. An overlay changes a pattern's values by their place in the tensor.
#pragma once

#include "gpu/judge/portable/elements.hpp"

namespace kevo::gpu {

struct Axis {
  std::int64_t stride = 1;  ///< In a dense tensor.
  std::int64_t extent = 1;
  std::uint64_t seed = 0;  ///< Axes with one seed and extent are treated alike.

  KEVO_PORTABLE std::int64_t coordinate(std::int64_t index) const {
    return index / stride % extent;
  }

  /// One of up to 31 even steps from 0 to 1, all of which occur, and neighbours far apart.
  KEVO_PORTABLE double level(std::int64_t index) const {
    const std::uint64_t steps = extent < 31 ? extent : 31;
    const std::uint64_t step = (coordinate(index) * 7919 + seed % steps) % steps;
    return steps == 1 ? 0 : static_cast<double>(step) / static_cast<double>(steps - 1);
  }

  /// Whether the element lies in one run of about a quarter of the axis.
  KEVO_PORTABLE bool in_run(std::int64_t index) const {
    const std::int64_t start = static_cast<std::int64_t>(seed >> 1U) % extent;
    return extent > 1 && (coordinate(index) + start) % extent < (extent + 3) / 4;
  }
};

struct Overlay {
  enum class Kind { none, scales, outliers, zero_runs, nan, infinity, mask };

  static constexpr double outlier_gain = 100;

  Kind kind = Kind::none;
  int axis_count = 0;
  Axis axes[Layout::max_axes];  ///< For the last three kinds, the tensor's last axis.
  int first_exponent = 0;       ///< Scales run over the powers of two between these.
  int last_exponent = 0;

  KEVO_PORTABLE double factor(std::int64_t index) const {
    double product = 1;
    for (int i = 0; i < axis_count; ++i) {
      const Axis& axis = axes[i];
      if (kind == Kind::scales) {
        const double steps = round(axis.level(index) * (last_exponent - first_exponent));
        product = ldexp(product, first_exponent + static_cast<int>(steps));
      } else if (kind == Kind::outliers) {
        const std::uint64_t period = axis.extent < 61 ? axis.extent : 61;
        if (axis.coordinate(index) % period == axis.seed % period) product *= outlier_gain;
      } else if (kind == Kind::zero_runs && axis.in_run(index)) {
        product = 0;
      }
    }
    return product;
  }

  /// The value that replaces this element, or 0 if none does.
  KEVO_PORTABLE double replacement(std::int64_t index, std::int64_t count) const {
    if (kind == Kind::mask) return is_masked(index) ? -HUGE_VAL : 0;
    if (kind != Kind::nan && kind != Kind::infinity) return 0;
    const std::int64_t part = special_part(index, count);
    if (part < 0) return 0;
    if (kind == Kind::infinity) return part % 2 == 0 ? HUGE_VAL : -HUGE_VAL;
    return same_bits<double>(0x7FF8ULL << 48U);
  }

 private:
  /// Rows lose their start, their end, scattered elements, nothing, or everything.
  KEVO_PORTABLE bool is_masked(std::int64_t index) const {
    const Axis& row = axes[0];
    const std::int64_t number = index / row.extent;
    const std::int64_t column = row.coordinate(index);
    const auto draw = static_cast<std::int64_t>(random_bits(row.seed, number) >> 1U);
    const std::int64_t length = (row.extent + 2) / 4 + draw % (row.extent / 2 + 1);
    if (number % 4 == 0) return column < length;
    if (number % 4 == 1) return column >= row.extent - length;
    if (number % 4 == 2) return random_bits(~row.seed, index) % 2 == 0;
    return number % 8 == 7;
  }

  /// One element of each of a few parts is special, and so is the last, which an edge loop handles.
  /// Returns the part's number for those, and otherwise -1. None starts a row: a maximum that
  /// starts from the first element keeps a NaN there by accident.
  KEVO_PORTABLE std::int64_t special_part(std::int64_t index, std::int64_t count) const {
    constexpr std::int64_t max_parts = 7;
    const std::int64_t parts = count / 256 < max_parts ? count / 256 + 1 : max_parts;
    if (index == count - 1) return parts;
    const std::int64_t length = (count + parts - 1) / parts;
    const std::int64_t part = index / length;
    const Axis& row = axes[0];
    std::int64_t place =
        part * length + static_cast<std::int64_t>(random_bits(row.seed, part) % length);
    if (row.extent > 1 && row.coordinate(place) == 0) ++place;
    return index == place ? part : -1;
  }
};

}  // namespace kevo::gpu
