// Reductions over a warp or a block. A value is any plain type of a multiple of 4 bytes, an `op`
// combines two of them, and every thread that takes part gets the result.
#pragma once

#include "numbers.cuh"

namespace kevo {

struct Sum {
  template <class T>
  KEVO_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

/// Ignores a NaN, as fmaxf does.
struct Max {
  template <class T>
  KEVO_DEVICE T operator()(T a, T b) const {
    return ::max(a, b);
  }
};

struct Min {
  template <class T>
  KEVO_DEVICE T operator()(T a, T b) const {
    return ::min(a, b);
  }
};

/// The largest of some values, and the sum of exp(value - max). One value x is {x, 1}, and none is
/// {-INFINITY, 0}. `Sum` merges them.
struct ExpSum {
  float max, sum;

  KEVO_DEVICE ExpSum operator+(ExpSum other) const {
    const ExpSum high = max < other.max ? other : *this, low = max < other.max ? *this : other;
    const float gap = low.max == high.max ? 0 : low.max - high.max;  // no NaN from two infinities
    return {high.max, high.sum + low.sum * fast_exp2(gap * 1.44269504F)};
  }
};

/// The count of some values, their mean, and the sum of their squared deviations from it. One value
/// x is {1, x, 0}, and none is {}. `Sum` merges them, without the cancellation of E[x^2] - E[x]^2.
struct Moments {
  float count, mean, squares;

  KEVO_DEVICE Moments operator+(Moments other) const {
    const float total = count + other.count, gap = other.mean - mean;
    const float share = total == 0 ? 0 : other.count / total;
    return {total, mean + gap * share, squares + other.squares + (gap * count) * (gap * share)};
  }
};

/// Over each aligned group of `Lanes` lanes. The whole warp calls it.
template <int Lanes = 32, class T, class Op>
KEVO_DEVICE T warp_reduce(T value, Op op) {
  static_assert(Lanes <= 32 && (Lanes & (Lanes - 1)) == 0, "Lanes is a power of two up to 32");
  static_assert(sizeof(T) % 4 == 0, "reduce narrow types as float");
#pragma unroll
  for (int step = Lanes / 2; step > 0; step /= 2) {
    uint32_t words[sizeof(T) / 4];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (int i = 0; i < sizeof(T) / 4; ++i) words[i] = __shfl_xor_sync(~0U, words[i], step);
    T other;
    memcpy(&other, words, sizeof other);
    value = op(value, other);
  }
  return value;
}

namespace detail {

/// Over `Count` partial results, of which `partial(i)` reads one. The whole warp calls it.
template <int Count, class Partial, class Op>
KEVO_DEVICE auto reduce_partials(Partial partial, Op op) {
  constexpr int lanes = Count & -Count;  // the largest power of two that divides it
  auto value = partial(lane_id() % lanes);
#pragma unroll
  for (int i = lanes; i < Count; i += lanes) value = op(value, partial(i + lane_id() % lanes));
  return warp_reduce<lanes>(value, op);
}

}  // namespace detail

/// Over a block of `Warps` warps, through `scratch` in shared memory. It synchronises the block
/// once, so give each call its own scratch, and alternate between two in a loop.
template <class T, class Op, int Warps>
KEVO_DEVICE T block_reduce(T value, Op op, T (&scratch)[Warps]) {
  value = warp_reduce(value, op);
  if (lane_id() == 0) scratch[threadIdx.x / 32] = value;
  __syncthreads();
  return detail::reduce_partials<Warps>([&](int warp) { return scratch[warp]; }, op);
}

}  // namespace kevo
