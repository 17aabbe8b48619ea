// Copies between global and shared memory by the Tensor Memory Accelerator (sm_90). One thread
// starts a copy. A load reads zeros outside the tensor, and a store writes nothing there.
#pragma once

#include <cuda.h>

#include "barriers.cuh"
#include "fragments.cuh"

namespace kevo {

/// Describes a tensor with `Rank` axes, which moves in tiles like `Box` along its last two. A
/// kernel takes it as a `const __grid_constant__` parameter, and never copies it.
template <class Box, int Rank = 2>
struct TileMap {
  CUtensorMap map;
};

/// For `plan`. `shape` is outermost first. `strides` are the elements between steps of each axis
/// but the last, and are dense if left out. Rows must start at multiples of 16 bytes.
template <class Box, int Rank, class Planner>
__host__ __device__ TileMap<Box, Rank> tile_map(Planner& plan, const typename Box::Element* tensor,
                                                const long long (&shape)[Rank],
                                                const long long (&strides)[Rank - 1] = {}) {
  static_assert(Rank >= 2 && Rank <= 5, "a tile map has 2 to 5 axes");
  static_assert(Box::rows <= 256 && Box::panel_cols <= 256, "a box has at most 256 on each axis");
  long long size[5]{}, step[4]{};
  for (int i = 0; i < Rank; ++i) size[i] = shape[Rank - 1 - i];
  for (int i = 0; i < Rank - 1; ++i) step[i] = strides[Rank - 2 - i] * sizeof(*tensor);
  return {plan.tensor_map(tensor, {.size = {size[0], size[1], size[2], size[3], size[4]},
                                   .stride = {step[0], step[1], step[2], step[3]},
                                   .box = {Box::panel_cols, Box::rows, 1, 1, 1},
                                   .swizzle = Box::swizzle > 16 ? Box::swizzle : 0})};
}

namespace detail {

enum class Transfer { load, multicast, store, add };

/// `at` is innermost first.
template <Transfer Kind, int Rank>
KEVO_DEVICE void move_box(const void* box, const CUtensorMap& map, const int (&at)[5],
                          uint32_t barrier = 0, uint16_t blocks = 0) {
#define KEVO_TENSOR "[%1, {%2%7, %3%8, %4%9, %5%10, %6%11 */}]"
#define KEVO_LOAD "shared::cluster.global.mbarrier::complete_tx::bytes"
#define KEVO_TMA(code)                                                                            \
  asm volatile(code                                                                               \
               :                                                                                  \
               : "r"(shared_address(box)), "l"(&map), "r"(at[0]), "r"(at[1]), "r"(at[2]),         \
                 "r"(at[3]), "r"(at[4]), "C"(EndList < Rank == 1 > ::text),                       \
                 "C"(EndList < Rank == 2 > ::text), "C"(EndList < Rank == 3 > ::text),            \
                 "C"(EndList < Rank == 4 > ::text), "C"(EndList < Rank == 5 > ::text), "n"(Rank), \
                 "r"(barrier), "h"(blocks)                                                        \
               : "memory")
  if constexpr (Kind == Transfer::load) {
    KEVO_TMA("cp.async.bulk.tensor.%12d." KEVO_LOAD " [%0], " KEVO_TENSOR ", [%13];");
  } else if constexpr (Kind == Transfer::multicast) {
    KEVO_TMA("cp.async.bulk.tensor.%12d." KEVO_LOAD ".multicast::cluster [%0], " KEVO_TENSOR
             ", [%13], %14;");
  } else if constexpr (Kind == Transfer::store) {
    KEVO_TMA("cp.async.bulk.tensor.%12d.global.shared::cta.bulk_group " KEVO_TENSOR ", [%0];");
  } else {
    KEVO_TMA("cp.reduce.async.bulk.tensor.%12d.global.shared::cta.add.bulk_group " KEVO_TENSOR
             ", [%0];");
  }
#undef KEVO_TMA
#undef KEVO_LOAD
#undef KEVO_TENSOR
}

/// Moves the boxes that cover a tile, or this block's share of them.
template <Transfer Kind, int Blocks, class Tile, class Box, int Rank, class... Index>
KEVO_DEVICE void move_tile(const Tile& tile, const TileMap<Box, Rank>& map, uint32_t barrier,
                           Index... index) {
  static_assert(sizeof...(Index) == Rank, "give one index for each axis of the map");
  static_assert(same<typename Tile::Element, typename Box::Element> &&
                    Tile::swizzle == Box::swizzle && Tile::panel_cols == Box::panel_cols,
                "the tile and the map differ in element type or swizzle");
  static_assert(Tile::rows % Box::rows == 0 && Tile::cols % Box::panel_cols == 0,
                "the tile is not a whole number of the map's boxes");
  constexpr int down = Tile::rows / Box::rows, boxes = down * (Tile::cols / Box::panel_cols);
  static_assert(down == 1 || Box::rows * Box::row_bytes % 128 == 0,
                "boxes must be 128-byte aligned");
  static_assert(boxes % Blocks == 0, "the blocks cannot share the boxes; give the map fewer rows");
  const int corner[]{static_cast<int>(index)...};
#pragma unroll
  for (int i = 0; i < boxes / Blocks; ++i) {
    const uint32_t box = Blocks == 1 ? i : cluster_rank() * (boxes / Blocks) + i;
    const int row = box % down * Box::rows, col = box / down * Box::panel_cols;
    int at[5]{corner[Rank - 1] + col, corner[Rank - 2] + row};
#pragma unroll
    for (int axis = 2; axis < Rank; ++axis) at[axis] = corner[Rank - 1 - axis];
    move_box<Kind, Rank>(&tile.template part<Box::rows, Box::panel_cols>(row, col), map.map, at,
                         barrier, (1 << Blocks) - 1);
  }
}

}  // namespace detail

/// Starts to fill `tile` from the tensor's element `index...`, outermost first; the last index is a
/// multiple of 16 bytes. `barrier` expects the bytes, and the caller still arrives at it. With
/// `Blocks` over 1, every block of the cluster makes the same call, and loads a share for them all.
template <int Blocks = 1, class Tile, class Box, int Rank, class... Index>
KEVO_DEVICE void tma_load(Tile& tile, const TileMap<Box, Rank>& map, Barrier& barrier,
                          Index... index) {
  using enum detail::Transfer;
  barrier.expect(Tile::rows * Tile::cols * sizeof(typename Tile::Element));
  detail::move_tile<Blocks == 1 ? load : multicast, Blocks>(tile, map, barrier.address(), index...);
}

/// Starts to write `tile` to the tensor. Follow it with `store_commit`.
template <class Box, int Rank, class Tile, class... Index>
KEVO_DEVICE void tma_store(const TileMap<Box, Rank>& map, const Tile& tile, Index... index) {
  detail::move_tile<detail::Transfer::store, 1>(tile, map, 0, index...);
}

/// Like `tma_store`, but adds the tile's elements to the tensor's, atomically.
template <class Box, int Rank, class Tile, class... Index>
KEVO_DEVICE void tma_add(const TileMap<Box, Rank>& map, const Tile& tile, Index... index) {
  static_assert(
      detail::same<typename Box::Element, float> || detail::same<typename Box::Element, int> ||
          (sizeof(typename Box::Element) == 2 && !detail::same<typename Box::Element, short> &&
           !detail::same<typename Box::Element, unsigned short>),
      "tma_add is for float, __half, __nv_bfloat16 and int");
  detail::move_tile<detail::Transfer::add, 1>(tile, map, 0, index...);
}

/// Like `tma_load`, for a box of `bytes` bytes of any map from `p.tensor_map`. `at` is in the order
/// of the map's `.size`. `to` is aligned to 128 bytes, or to 8 times the swizzle.
template <class... Index>
KEVO_DEVICE void tma_load_box(void* to, int bytes, const CUtensorMap& map, Barrier& barrier,
                              Index... at) {
  barrier.expect(bytes);
  detail::move_box<detail::Transfer::load, sizeof...(at)>(to, map, {static_cast<int>(at)...},
                                                          barrier.address());
}

template <class... Index>
KEVO_DEVICE void tma_store_box(const CUtensorMap& map, const void* from, Index... at) {
  detail::move_box<detail::Transfer::store, sizeof...(at)>(from, map, {static_cast<int>(at)...});
}

/// Like `tma_load`, for contiguous bytes. The addresses and the size are multiples of 16.
KEVO_DEVICE void bulk_load(void* to, const void* from, int bytes, Barrier& barrier) {
  barrier.expect(bytes);
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
      :
      : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(barrier.address())
      : "memory");
}

KEVO_DEVICE void bulk_store(void* to, const void* from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
               :
               : "l"(to), "r"(shared_address(from)), "r"(bytes)
               : "memory");
}

/// Makes a group of the stores that this thread has started since its last group.
KEVO_DEVICE void store_commit() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// Waits until all but this thread's latest `Pending` groups have been read from shared memory.
/// Call it before their buffers are reused, and before the thread exits.
template <int Pending = 0>
KEVO_DEVICE void store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

/// A warp writes a fragment or an accumulator to the tensor, through a tile of its own with 16
/// rows. A warp that takes `Buffers` tiles in turn need not wait for its latest stores. Call
/// `store_wait` before exit.
template <int Buffers = 1, class Box, int Rank, class Tile, class Values, class... Index>
KEVO_DEVICE void warp_store(const TileMap<Box, Rank>& map, Tile& buffer, const Values& values,
                            Index... index) {
  static_assert(Tile::rows == 16 && Tile::cols == Values::cols, "the buffer has another shape");
  if (lane_id() == 0) store_wait<Buffers - 1>();
  __syncwarp();
  store(buffer, values);
  fence_async();
  __syncwarp();
  if (lane_id() == 0) {
    tma_store(map, buffer, index...);
    store_commit();
  }
  __syncwarp();
}

/// Fetches a map ahead of its first use.
template <class Box, int Rank>
KEVO_DEVICE void prefetch_map(const TileMap<Box, Rank>& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

}  // namespace kevo
