// Matrices in shared memory, in the layouts that TMA writes and tensor cores read.
#pragma once

#include "basics.cuh"

namespace kevo {
namespace detail {

__host__ __device__ constexpr int widest_swizzle(int row_bytes) {
  return row_bytes % 128 == 0 ? 128 : row_bytes % 64 == 0 ? 64 : row_bytes % 32 == 0 ? 32 : 16;
}

}  // namespace detail

/// A Rows x Cols matrix. It is stored as panels of columns, each `Swizzle` bytes wide: 128, 64, 32
/// or 16. The 16-byte pieces of a panel's rows are permuted, so that neither a row nor a column of
/// pieces has bank conflicts. With a `Swizzle` of 0 it is plain row-major, which wgmma cannot read.
/// `PanelRows` differs from `Rows` only in a part of a larger tile.
template <class T, int Rows, int Cols, int Swizzle = detail::widest_swizzle(Cols * sizeof(T)),
          int PanelRows = Rows>
struct alignas(Swizzle > 16        ? 8 * Swizzle
               : PanelRows == Rows ? 128
                                   : 16) SharedTile {
  static_assert(Swizzle == 0 || Swizzle == 16 || Swizzle == 32 || Swizzle == 64 || Swizzle == 128);
  static_assert(Swizzle == 0 || PanelRows % 8 == 0, "a swizzled tile has a multiple of 8 rows");
  static_assert(Cols * sizeof(T) % 16 == 0, "a tile's rows are a multiple of 16 bytes");

  using Element = T;
  static constexpr int rows = Rows, cols = Cols, swizzle = Swizzle;
  static constexpr int panel_cols = Swizzle == 0 ? Cols : Swizzle / sizeof(T);
  static constexpr int row_bytes = panel_cols * sizeof(T), panel_bytes = PanelRows * row_bytes;
  static constexpr bool is_transposed = false;

  SharedTile() = default;
  SharedTile(const SharedTile&) = delete;  // a copy would be in local memory: bind with `auto&`

  /// The byte offset of an element.
  __host__ __device__ static constexpr uint32_t offset(uint32_t row, uint32_t col) {
    const uint32_t permutation = Swizzle == 0 ? 0 : row * Swizzle / 8 & (Swizzle - 16);
    const uint32_t in_row = col % panel_cols * uint32_t{sizeof(T)};
    return col / panel_cols * panel_bytes + row * row_bytes + (in_row ^ permutation);
  }

  /// An element. The elements of each aligned 16 bytes of a row are adjacent.
  KEVO_DEVICE T& at(int row, int col) const {
    return *reinterpret_cast<T*>(bytes + offset(row, col));
  }

  /// The part that starts at (row, col). `col` is a multiple of `panel_cols`, and `row` is a
  /// multiple of 8 if `Swizzle` is over 16.
  template <int PartRows, int PartCols = Cols>
  KEVO_DEVICE auto& part(uint32_t row, uint32_t col = 0) const {
    static_assert(PartRows <= Rows && PartCols <= Cols, "the part is larger than the tile");
    static_assert(
        PartCols == Cols || PartCols % panel_cols == 0,
        "a part has whole panels of columns; for fewer, give the column to load or mma, or "
        "use wgmma_step");
    using Part = SharedTile<T, PartRows, PartCols, Swizzle, PanelRows>;
    return *reinterpret_cast<Part*>(bytes + col / panel_cols * panel_bytes + row * row_bytes);
  }

  KEVO_DEVICE const SharedTile& stored() const { return *this; }

  mutable unsigned char bytes[ceil_div(Cols, panel_cols) * panel_bytes];
};

template <class Tile>
struct Transposed {
  using Element = typename Tile::Element;
  static constexpr int rows = Tile::cols, cols = Tile::rows;
  static constexpr bool is_transposed = true;

  KEVO_DEVICE const Tile& stored() const { return tile; }

  const Tile& tile;
};

/// Makes `load`, `mma` or `wgmma` read the tile as its transpose. No data moves.
template <class Tile>
KEVO_DEVICE Transposed<Tile> transposed(const Tile& tile) {
  return {tile};
}

}  // namespace kevo
