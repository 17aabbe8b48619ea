// How persistent blocks divide their work and wait for each other.
#pragma once

#include "basics.cuh"

namespace kevo {

struct TileIndex {
  int row, col;
};

/// Tile number `index` of a `rows` x `cols` grid of tiles, in an order that keeps operands in L2:
/// down `group` rows, then across, and the next group of rows from the other side.
__host__ __device__ constexpr TileIndex grouped_tile(int index, int rows, int cols, int group) {
  const int band = index / (group * cols), within = index % (group * cols), top = band * group;
  const int height = rows % group == 0 || top + group <= rows ? group : rows - top;
  const int col = within / height;
  return {top + within % height, band % 2 == 0 ? col : cols - 1 - col};
}

struct Share {
  int begin, end;
};

/// Part `part` of `count` items, when `parts` take consecutive runs that differ by at most one.
__host__ __device__ constexpr Share even_share(int count, int part, int parts) {
  return {static_cast<int>(int64_t{count} * part / parts),
          static_cast<int>(int64_t{count} * (part + 1) / parts)};
}

/// The next item that no block has taken, for items of uneven cost. The whole block calls it.
/// `counter` is zeroed workspace.
KEVO_DEVICE int take_item(uint32_t* counter) {
  __shared__ int item;
  __syncthreads();
  if (threadIdx.x == 0) item = atomicAdd(counter, 1);
  __syncthreads();
  return item;
}

/// True in only the last of `blocks` blocks to call it, which can then read with __ldcg what the
/// others wrote before their calls. The whole block calls it. `counter` is zeroed workspace.
KEVO_DEVICE bool is_last_block(uint32_t* counter, uint32_t blocks) {
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicAdd(counter, 1) == blocks - 1;
    __threadfence();
  }
  return __syncthreads_or(last);
}

/// A barrier for every thread of a cooperative launch. Read other blocks' results with __ldcg.
/// `counter` is zeroed workspace, and serves any number of calls.
KEVO_DEVICE void grid_sync(uint32_t* counter) {
  __syncthreads();
  if (threadIdx.x == 0) {
    const uint32_t blocks = gridDim.x * gridDim.y * gridDim.z;
    __threadfence();
    const uint32_t goal = (atomicAdd(counter, 1) / blocks + 1) * blocks;
    uint32_t seen;
    do {
      asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
    } while (seen < goal);
  }
  __syncthreads();
}

/// Lets a launch with `.dependent = true` start before this one ends. Before sm_90 it does nothing.
KEVO_DEVICE void allow_next_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// In a launch with `.dependent = true`, waits until the one before has ended.
KEVO_DEVICE void wait_for_previous_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace kevo
