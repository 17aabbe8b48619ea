// Matrices in the registers of a warp, as tensor cores hold them. Each has 16 rows, of which a lane
// holds parts of rows lane / 4 and lane / 4 + 8. Every function here is called by the whole warp.
#pragma once

#include "numbers.cuh"
#include "reductions.cuh"
#include "tiles.cuh"

namespace kevo {

/// The 16 x Cols result of a product, in float or int. It starts as zero.
template <int Cols, class T = float>
struct Accumulator {
  static_assert(Cols % 8 == 0, "an accumulator has a multiple of 8 columns");
  static constexpr int cols = Cols, size = Cols / 2;

  // The compiler may not unroll the loop that it makes of `v{}`, which leaves `v` in local memory.
  KEVO_DEVICE Accumulator() {
#pragma unroll
    for (int i = 0; i < size; ++i) v[i] = 0;
  }

  /// Where this lane's v[i] is in the matrix. `half` is 0 for the upper row and 1 for the lower.
  KEVO_DEVICE static int half(int i) { return i / 2 % 2; }
  KEVO_DEVICE static int row(int i) { return lane_id() / 4 + 8 * half(i); }
  KEVO_DEVICE static int col(int i) { return i / 4 * 8 + lane_id() % 4 * 2 + i % 2; }

  /// Calls `visit(value, row, col)` for each of this lane's values, which it may change.
  template <class Visit>
  KEVO_DEVICE void for_each(Visit visit) {
#pragma unroll
    for (int i = 0; i < size; ++i) visit(v[i], row(i), col(i));
  }

  /// Calls `visit(value, half)` for each of this lane's values, to apply something of its row.
  template <class Visit>
  KEVO_DEVICE void for_each_by_row(Visit visit) {
#pragma unroll
    for (int i = 0; i < size; ++i) visit(v[i], half(i));
  }

  /// Reduces the values that this lane has of its upper or lower row. `warp_reduce<4>` of the
  /// result covers the whole row.
  template <class Op>
  KEVO_DEVICE T reduce_own(int half, Op op) const {
    T even = v[2 * half], odd = v[2 * half + 1];
#pragma unroll
    for (int i = 4; i < size; i += 4) {
      even = op(even, v[i + 2 * half]);
      odd = op(odd, v[i + 2 * half + 1]);
    }
    return op(even, odd);
  }

  /// A copy of the columns from `first`, a multiple of 8 that is known once loops are unrolled.
  template <int PartCols>
  KEVO_DEVICE Accumulator<PartCols, T> part(int first) const {
    Accumulator<PartCols, T> result;
#pragma unroll
    for (int i = 0; i < result.size; ++i) result.v[i] = v[first / 2 + i];
    return result;
  }

  T v[size];
};

/// The 16 x Cols left operand of a product. A step is 32 bytes of each row. Of step s, v[s][0] and
/// v[s][1] have the 4 bytes at 4 * (lane % 4) in the upper and the lower row, and v[s][2] and
/// v[s][3] have those 16 bytes further on.
template <class T, int Cols>
struct Fragment {
  using Element = T;
  static constexpr int cols = Cols, step_cols = 32 / sizeof(T), steps = Cols / step_cols;
  static_assert(Cols % step_cols == 0, "a fragment's rows are a multiple of 32 bytes");

  /// A copy of the steps from column `first`, which is known once loops are unrolled.
  template <int PartCols>
  KEVO_DEVICE Fragment<T, PartCols> part(int first) const {
    Fragment<T, PartCols> result;
#pragma unroll
    for (int i = 0; i < 4 * result.steps; ++i) {
      result.v[i / 4][i % 4] = v[first / step_cols + i / 4][i % 4];
    }
    return result;
  }

  uint32_t v[steps][4];
};

/// Rounds a result to a 16-bit type, to be stored or to be the operand of the next product.
template <class T, int Cols, class Sum>
KEVO_DEVICE Fragment<T, Cols> to_fragment(const Accumulator<Cols, Sum>& from) {
  static_assert(sizeof(T) == 2, "only 16-bit fragments have an accumulator's layout");
  Fragment<T, Cols> to;
#pragma unroll
  for (int i = 0; i < Cols / 4; ++i) to.v[i / 4][i % 4] = pack<T>(from.v[2 * i], from.v[2 * i + 1]);
  return to;
}

namespace detail {

/// A lane's address for moving 16 rows of 32 bytes as four matrices, upper left first. The second
/// is the lower left one if `Down`, and otherwise the upper right one.
template <bool Down, class Tile>
KEVO_DEVICE uint32_t matrix_row(const Tile& tile, int row, int col) {
  const int lane = lane_id(), piece = 16 / sizeof(typename Tile::Element);
  const int lane_row = Down ? lane % 16 : lane % 8 + lane / 16 * 8;
  const int lane_col = (Down ? lane / 16 : lane / 8 % 2) * piece;
  return shared_address(&tile) + row * Tile::row_bytes + Tile::offset(lane_row, col + lane_col);
}

/// One step of an operand whose k runs along the rows of `tile` or, if `KDown`, down its columns.
template <bool IsLeft, bool KDown, class Tile>
KEVO_DEVICE void load_step(uint32_t (&r)[4], const Tile& tile, int index, int k) {
  if constexpr (KDown) {
    static_assert(sizeof(typename Tile::Element) == 2,
                  "8-bit and tf32 operands need k contiguous: A[m][k] and transposed(B[n][k])");
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(matrix_row<!IsLeft>(tile, k, index))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(matrix_row<IsLeft>(tile, index, k))
                 : "memory");
  }
}

}  // namespace detail

// In these three, (row, col) is the corner in the tile: a multiple of 8 rows and of 16 bytes.

template <class T, int Cols, class Tile>
KEVO_DEVICE void load(Fragment<T, Cols>& to, const Tile& tile, int row = 0, int col = 0) {
  static_assert(detail::same<T, typename Tile::Element>, "the tile has another element type");
#pragma unroll
  for (int s = 0; s < to.steps; ++s) {
    detail::load_step<true, Tile::is_transposed>(to.v[s], tile.stored(), row,
                                                 col + s * to.step_cols);
  }
}

template <class Tile, int Cols>
KEVO_DEVICE void store(Tile& tile, const Fragment<typename Tile::Element, Cols>& from, int row = 0,
                       int col = 0) {
#pragma unroll
  for (int s = 0; s < from.steps; ++s, col += from.step_cols) {
    const uint32_t(&r)[4] = from.v[s];
#if __CUDA_ARCH__ >= 900
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%4], {%0, %1, %2, %3};" ::"r"(r[0]),
                 "r"(r[1]), "r"(r[2]), "r"(r[3]), "r"(detail::matrix_row<true>(tile, row, col))
                 : "memory");
#else
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      auto& piece = tile.at(row + lane_id() / 4 + i % 2 * 8, col + i / 2 * from.step_cols / 2);
      reinterpret_cast<uint32_t*>(&piece)[lane_id() % 4] = r[i];
    }
#endif
  }
}

/// Converts to the tile's element type.
template <class Tile, int Cols, class Sum, class T = typename Tile::Element>
KEVO_DEVICE void store(Tile& tile, const Accumulator<Cols, Sum>& from, int row = 0, int col = 0) {
  if constexpr (sizeof(T) == 2 && Cols % 16 == 0) {
    store(tile, to_fragment<T>(from), row, col);
  } else {
#pragma unroll
    for (int i = 0; i < from.size; i += 2) {
      store_vector(&tile.at(row + from.row(i), col + from.col(i)), {from.v[i], from.v[i + 1]});
    }
  }
}

/// Converts and writes straight to a row-major matrix, whose rows are `stride` elements apart.
/// Only the first `rows` and `cols` are written. `stride`, `cols` and the offset of `to` are even.
template <class T, int Cols, class Sum>
KEVO_DEVICE void store_global(T* to, int64_t stride, const Accumulator<Cols, Sum>& from,
                              int rows = 16, int cols = Cols) {
#pragma unroll
  for (int i = 0; i < from.size; i += 2) {
    const int row = from.row(i), col = from.col(i);
    if (row < rows && col < cols) store_vector(to + row * stride + col, {from.v[i], from.v[i + 1]});
  }
}

}  // namespace kevo
