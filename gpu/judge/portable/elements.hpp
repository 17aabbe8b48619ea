// Tensor elements of any type, as doubles. Like all of portable/, it is compiled for the host and
// for the device, so that both targets are judged by one text.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "evo/types/element_type.hpp"
#include "gpu/contract/prelude/small_floats.h"

namespace kevo::gpu {

/// Calls `action` with a value of the C++ type that stores `type`.
template <class Action>
KEVO_PORTABLE inline auto with_type(ElementType type, Action action) {
  switch (type) {
    case ElementType::f64:
      return action(double{});
    case ElementType::f32:
      return action(float{});
    case ElementType::f16:
      return action(f16{});
    case ElementType::bf16:
      return action(bf16{});
    case ElementType::e4m3:
      return action(e4m3{});
    case ElementType::e5m2:
      return action(e5m2{});
    case ElementType::i8:
      return action(std::int8_t{});
    case ElementType::u8:
      return action(std::uint8_t{});
    case ElementType::i32:
      return action(std::int32_t{});
    case ElementType::u32:
      return action(std::uint32_t{});
    default:
      return action(std::int64_t{});
  }
}

/// Where a tensor's elements lie, counted in elements. With no axes it is dense.
struct Layout {
  static constexpr int max_axes = 8;

  int axes = 0;
  std::int64_t extents[max_axes] = {};  ///< Both innermost first.
  std::int64_t strides[max_axes] = {};

  KEVO_PORTABLE bool is_dense() const { return axes == 0; }

  /// Of the element with this row-major index.
  KEVO_PORTABLE std::int64_t place(std::int64_t index) const {
    if (is_dense()) return index;
    std::int64_t sum = 0;
    for (int axis = 0; axis < axes; index /= extents[axis++]) {
      sum += index % extents[axis] * strides[axis];
    }
    return sum;
  }
};

struct Elements {
  void* data = nullptr;
  ElementType type = ElementType::f32;
  Layout layout;

  KEVO_PORTABLE double load(std::int64_t index) const {
    const std::int64_t place = layout.place(index);
    return with_type(type, [&](auto sample) {
      return static_cast<double>(static_cast<const decltype(sample)*>(data)[place]);
    });
  }

  /// For integer types; a double cannot hold every i64.
  KEVO_PORTABLE std::int64_t load_integer(std::int64_t index) const {
    if (type != ElementType::i64) return static_cast<std::int64_t>(load(index));
    return static_cast<const std::int64_t*>(data)[layout.place(index)];
  }

  KEVO_PORTABLE void store(std::int64_t index, double value) const {
    const std::int64_t place = layout.place(index);
    with_type(type, [&](auto sample) {
      static_cast<decltype(sample)*>(data)[place] = static_cast<decltype(sample)>(value);
    });
  }

  /// Bit for bit, where the types are the same.
  KEVO_PORTABLE void copy(std::int64_t index, const Elements& from) const {
    if (type != from.type) return store(index, from.load(index));
    const std::int64_t size = size_of(type);
    memcpy(static_cast<char*>(data) + layout.place(index) * size,
           static_cast<const char*>(from.data) + from.layout.place(index) * size, size);
  }
};

KEVO_PORTABLE inline double round_to(ElementType type, double value) {
  return with_type(
      type, [&](auto sample) { return static_cast<double>(static_cast<decltype(sample)>(value)); });
}

struct TypeRange {
  double lowest;
  double highest;
  double smallest_normal;
};

constexpr TypeRange range_of(ElementType type) {
  switch (type) {
    case ElementType::f64:
      return {-0x1.fffffffffffffp1023, 0x1.fffffffffffffp1023, 0x1p-1022};
    case ElementType::f32:
      return {-0x1.fffffep127, 0x1.fffffep127, 0x1p-126};
    case ElementType::f16:
      return {-65504, 65504, 0x1p-14};
    case ElementType::bf16:
      return {-0x1.fep127, 0x1.fep127, 0x1p-126};
    case ElementType::e4m3:
      return {-448, 448, 0x1p-6};
    case ElementType::e5m2:
      return {-57344, 57344, 0x1p-14};
    case ElementType::i8:
      return {-128, 127, 1};
    case ElementType::u8:
      return {0, 255, 1};
    case ElementType::i32:
      return {-0x1p31, 0x1p31 - 1, 1};
    case ElementType::u32:
      return {0, 0x1p32 - 1, 1};
    default:
      return {-0x1p53, 0x1p53, 1};
  }
}

KEVO_PORTABLE inline bool is_finite(double value) {
  return fabs(value) <= range_of(ElementType::f64).highest;
}

/// SplitMix64's finaliser.
KEVO_PORTABLE inline std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBULL;
  return bits ^ bits >> 31U;
}

/// The random bits at a place in a seed's stream, so that any element can be made alone.
KEVO_PORTABLE inline std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  return mix(seed + (index + 1) * 0x9E3779B97F4A7C15ULL);
}

}  // namespace kevo::gpu
