// Products by one warp, with mma.sync: the full rate on Ampere and Ada. Operands are __half,
// __nv_bfloat16, float (as tf32), fp8 (from sm_89) or 8-bit integers, which sum in int.
#pragma once

#include "fragments.cuh"

namespace kevo {
namespace detail {

template <class A, class B, class Sum>
KEVO_DEVICE void check_operands() {
  static_assert(same<A, B> || (sizeof(A) == 1 && sizeof(B) == 1), "the operands' types differ");
  static_assert(same<Sum, typename Operand<A>::Sum> && same<Sum, typename Operand<B>::Sum>,
                "integers need an Accumulator<Cols, int>, and floats an Accumulator<Cols>");
}

}  // namespace detail

/// One instruction: columns `col` to `col + 7` of `d` += a step of A times (b0, b1). These have
/// column lane / 4 of B, at the same k as a[0] and a[2].
template <class A, class B = A, int Cols, class Sum>
KEVO_DEVICE void mma_step(Accumulator<Cols, Sum>& d, int col, const uint32_t (&a)[4], uint32_t b0,
                          uint32_t b1) {
  detail::check_operands<A, B, Sum>();
  Sum* const v = d.v + col / 2;
#define KEVO_MMA(sum, kind)                                                                     \
  asm("mma.sync.aligned.m16n8k%10.row.col." sum ".%11.%12." sum                                 \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                        \
      : kind(v[0]), kind(v[1]), kind(v[2]), kind(v[3])                                          \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1), "n"(32 / int{sizeof(A)}), \
        "C"(detail::Operand<A>::name), "C"(detail::Operand<B>::name))
  if constexpr (detail::same<Sum, int>) {
    KEVO_MMA("s32", "+r");
  } else {
    KEVO_MMA("f32", "+f");
  }
#undef KEVO_MMA
}

/// d[i] += a[i] * B, where B is the Depth x Cols window at (k, col) of `b`, a tile or a transposed
/// tile. Each part of B is read once for all i.
template <int Count, int Cols, class Sum, class A, int Depth, class Tile>
KEVO_DEVICE void mma(Accumulator<Cols, Sum> (&d)[Count], const Fragment<A, Depth> (&a)[Count],
                     const Tile& b, int k = 0, int col = 0) {
  static_assert(Cols % 16 == 0, "mma reads 16 columns at a time; use mma_step for 8");
  static_assert(Depth <= Tile::rows && Cols <= Tile::cols, "B is too small; is it transposed?");
  using B = typename Tile::Element;
#pragma unroll
  for (int s = 0; s < a->steps; ++s) {
#pragma unroll
    for (int n = 0; n < Cols; n += 16) {
      uint32_t r[4];
      detail::load_step<false, !Tile::is_transposed>(r, b.stored(), col + n, k + s * a->step_cols);
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        mma_step<A, B>(d[i], n, a[i].v[s], r[0], r[1]);
        mma_step<A, B>(d[i], n + 8, a[i].v[s], r[2], r[3]);
      }
    }
  }
}

template <int Cols, class Sum, class A, int Depth, class Tile>
KEVO_DEVICE void mma(Accumulator<Cols, Sum>& d, const Fragment<A, Depth>& a, const Tile& b,
                     int k = 0, int col = 0) {
  Accumulator<Cols, Sum> sums[]{d};
  mma(sums, {a}, b, k, col);
  d = sums[0];
}

}  // namespace kevo
