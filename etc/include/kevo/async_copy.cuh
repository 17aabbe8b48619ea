// Copies from global to shared memory with cp.async, which bypass the registers.
#pragma once

#include "tiles.cuh"

namespace kevo {

/// Starts a copy of 4, 8 or 16 aligned bytes. If not `valid`, it reads nothing and writes zeros.
template <int Bytes = 16>
KEVO_DEVICE void copy_async(void* to, const void* from, bool valid = true) {
  const uint32_t address = shared_address(to), read = valid ? Bytes : 0;
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(read)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(address), "l"(from),
                 "r"(read), "n"(Bytes)
                 : "memory");
  }
}

namespace detail {

/// Calls `visit(address, row, col)` for this thread's share of the tile's 16-byte pieces.
template <int Threads, class Tile, class Visit>
KEVO_DEVICE void for_each_piece(Tile& tile, Visit visit) {
  constexpr int piece = 16 / sizeof(typename Tile::Element), across = Tile::cols / piece;
  constexpr int pieces = Tile::rows * across;
  // If each round moves down a multiple of 8 rows, its addresses differ by a constant.
  constexpr bool regular = Threads % (8 * across) == 0;
#pragma unroll
  for (int first = 0; first < pieces; first += Threads) {
    const uint32_t thread = threadIdx.x % Threads, index = regular ? thread : first + thread;
    if (first + Threads > pieces && first + thread >= pieces) break;
    const int down = regular ? first / across : 0, row = index / across,
              col = index % across * piece;
    visit(tile.bytes + Tile::offset(row, col) + down * Tile::row_bytes, down + row, col);
  }
}

}  // namespace detail

/// Starts to fill a tile, with `Threads` threads from a multiple of `Threads`. `source(row, col)`
/// gives the aligned address of the 16 bytes that start there, or null for zeros.
template <int Threads, class Tile, class Source>
KEVO_DEVICE void gather_async(Tile& tile, Source source) {
  detail::for_each_piece<Threads>(tile, [&](void* to, int row, int col) {
    const void* from = source(row, col);
    copy_async(to, from, from != nullptr);
  });
}

/// The same from a row-major matrix, whose rows are `stride` elements apart. What lies beyond
/// `rows` or `cols` becomes zero. `from`, `stride` and `cols` are multiples of 16 bytes.
template <int Threads, class Tile>
KEVO_DEVICE void load_async(Tile& tile, const typename Tile::Element* from, int64_t stride,
                            int rows = Tile::rows, int cols = Tile::cols) {
  detail::for_each_piece<Threads>(tile, [&](void* to, int row, int col) {
    copy_async(to, from + row * stride + col, row < rows && col < cols);
  });
}

/// Makes a group of the copies that this thread has started since its last group.
KEVO_DEVICE void copy_commit() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits for all but this thread's latest `Pending` groups. Other threads need a barrier too.
template <int Pending = 0>
KEVO_DEVICE void copy_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/// Runs steps 0 to `steps - 1` with the whole block. `start_copies(stage, step)` runs `Stages - 1`
/// steps ahead of `compute(stage, step)`. On return the stages are free for other use.
template <class Stage, int Stages, class StartCopies, class Compute>
KEVO_DEVICE void run_stages(Stage (&stages)[Stages], int steps, StartCopies start_copies,
                            Compute compute) {
  static_assert(Stages >= 2);
  const auto start = [&](int step) {
    if (step < steps) start_copies(stages[step % uint32_t{Stages}], step);
    copy_commit();  // even an empty group, so that the count stays right
  };
#pragma unroll
  for (int step = 0; step < Stages - 1; ++step) start(step);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    copy_wait<Stages - 2>();
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");  // in case wgmma reads the stage
#endif
    __syncthreads();
    start(step + Stages - 1);
    compute(stages[step % uint32_t{Stages}], step);
  }
  __syncthreads();
}

}  // namespace kevo
