#pragma once

#include "harness.cuh"

/// Loads a tile that overhangs the tensor, and stores it one row lower in another.
template <class Tile, class Box>
__global__ void move_tile(const __grid_constant__ TileMap<Box, 3> from,
                          const __grid_constant__ TileMap<Box, 3> to,
                          typename Tile::Element* seen) {
  __shared__ Tile tile;
  __shared__ Barrier loaded;
  if (threadIdx.x == 0) loaded.init(1);
  publish_barriers();
  if (threadIdx.x == 0) {
    prefetch_map(to);
    tma_load(tile, from, loaded, 1, -2, 16);
    loaded.arrive();
  }
  loaded.wait(0);
  dump(seen, tile);
  if (threadIdx.x == 0) {
    tma_store(to, tile, 0, 1, 16);
    store_commit();
    store_wait();
  }
}

/// The tensors are 2 x 20 x 48, with rows 64 apart.
template <class T, int Swizzle, int BoxRows>
void tma_tiles() {
  using Tile = SharedTile<T, 32, 64, Swizzle>;
  using Box = SharedTile<T, BoxRows, 64, Swizzle>;
  Buffer<T> from(2 * 20 * 64, [](int i) { return i % 89 + 1.F; }), to(2 * 20 * 64), seen(32 * 64);
  Launches l;
  LAUNCH(l.plan, (move_tile<Tile, Box>), {.block = 64},
         tile_map<Box>(l.plan, from.device, {2, 20, 48}, {20 * 64, 64}),
         tile_map<Box>(l.plan, to.device, {2, 20, 48}, {20 * 64, 64}), seen.device);
  l.run(to, seen);
  const auto loaded = [&](int row, int col) {
    return row >= 2 && row < 22 && col < 32 ? from[(18 + row) * 64 + 16 + col] : 0;
  };
  for (int i = 0; i < 32 * 64; ++i) expect(seen[i], loaded(i / 64, i % 64), i / 64, i % 64);
  for (int i = 0; i < 2 * 20 * 64; ++i) {
    const int row = i / 64, col = i % 64;
    const bool stored = row >= 1 && row < 20 && col >= 16 && col < 48;
    expect(to[i], stored ? loaded(row - 1, col - 16) : 99, row, col);
  }
}
CHECK(tma_tiles<float, 128, 32>);
CHECK(tma_tiles<__half, 64, 8>);
CHECK(tma_tiles<int8_t, 32, 16>);
CHECK(tma_tiles<__half, 16, 32>);
CHECK(tma_tiles<__half, 0, 16>);

/// `x` is 2 x 3 x 4 x 5 x 8. Each half of `to` gets 48 of its values.
__global__ void move_boxes(const __grid_constant__ CUtensorMap five_axes,
                           const __grid_constant__ CUtensorMap one_axis, const float* x,
                           float* to) {
  __shared__ __align__(128) float boxes[2][64];
  __shared__ Barrier loaded;
  loaded.init(1);
  publish_barriers();
  tma_load_box(boxes[0], 48 * 4, five_axes, loaded, 4, 1, 1, 1, 1);
  bulk_load(boxes[1], x + 8, 48 * 4, loaded);
  loaded.arrive();
  loaded.wait(0);
  tma_store_box(one_axis, boxes[0], 0);
  bulk_store(to + 48, boxes[1], 48 * 4);
  store_commit();
  store_wait();
}

void tma_boxes_and_bulk_copies() {
  Buffer<float> x(960, [](int i) { return i; }), to(96);
  Launches l;
  LAUNCH(l.plan, move_boxes, {},
         l.plan.tensor_map(x.device, {.size = {8, 5, 4, 3, 2}, .box = {4, 2, 3, 2, 1}}),
         l.plan.tensor_map(to.device, {.size = {96}, .box = {48}}), x.device, to.device);
  l.run(to);
  for (int i = 0; i < 48; ++i) {
    expect(to[i], 480 + (1 + i / 24) * 160 + (1 + i / 8 % 3) * 40 + (1 + i / 4 % 2) * 8 + 4 + i % 4,
           i);
    expect(to[48 + i], 8 + i, i, 1);
  }
}
CHECK(tma_boxes_and_bulk_copies);

template <class T>
using Sums = SharedTile<T, 16, 32>;

template <class T>
__global__ void add_tiles(const __grid_constant__ TileMap<Sums<T>> to, const T* x) {
  __shared__ Sums<T> tile;
  fill(tile, x);
  fence_async();
  __syncthreads();
  if (threadIdx.x != 0) return;
  tma_add(to, tile, 0, 0);
  store_commit();
  store_wait();
}

template <class T>
void add_five_times(float (*value)(int)) {
  Buffer<T> x(512, value), to(512);
  Launches l;
  LAUNCH(l.plan, add_tiles<T>, {.grid = 5, .block = 64},
         tile_map<Sums<T>>(l.plan, to.device, {16, 32}), x.device);
  l.run(to);
  for (int i = 0; i < 512; ++i) expect(to[i], 99 + 5 * x[i], i / 32, i % 32);
}

static_assert(map_kind_of<__half>() == TensorMapRecord::floating);
static_assert(map_kind_of<__nv_bfloat16>() == TensorMapRecord::brain_floating);
static_assert(map_kind_of<uint16_t>() == TensorMapRecord::unsigned_integer);
static_assert(map_kind_of<int>() == TensorMapRecord::signed_integer);

void tma_additions() {
  add_five_times<float>([](int i) { return i + 0.5F; });
  const auto exact_in_bf16 = [](int i) { return i % 37 - 18.0F; };
  add_five_times<__half>(exact_in_bf16);
  add_five_times<__nv_bfloat16>(exact_in_bf16);
  add_five_times<int>(exact_in_bf16);
}
CHECK(tma_additions);

using Streamed = SharedTile<__half, 64, 128>;
using Strip = SharedTile<__half, 16, 64>;
constexpr int streamed_steps = 11;

/// Every block copies all of the input through a pipeline. One warp of the last block is slow, so
/// a stage that is refilled too early shows.
template <int Stages, int Blocks, class Box>
__global__ void __launch_bounds__(256, 1)
    stream_tiles(const __grid_constant__ TileMap<Box> from,
                 const __grid_constant__ TileMap<Strip, 3> to) {
  struct Shared {
    Pipeline<Streamed, Stages, Blocks> pipe;
    Strip strips[4][2];
  }& shared = dynamic_shared<Shared>();
  if (threadIdx.x == 0) shared.pipe.init(4);
  publish_barriers<Blocks>();
  const int warp = warp_id() - 4;
  if (warp < 0) {
    for (int step = 0; step < streamed_steps && threadIdx.x == 0; ++step) {
      shared.pipe.produce(step, [&](Streamed& tile, Barrier& full) {
        tma_load<Blocks>(tile, from, full, 64 * step, 0);
      });
    }
  } else {
    for (int step = 0; step < streamed_steps; ++step) {
      const Streamed& tile = shared.pipe.wait(step);
      if (warp == 2 && cluster_rank() == Blocks - 1) __nanosleep(10000);
      Fragment<__half, 128> rows;
      load(rows, tile, 16 * warp);
      shared.pipe.release(step);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        warp_store<2>(to, shared.strips[warp][half], rows.part<64>(64 * half), blockIdx.x,
                      64 * step + 16 * warp, 64 * half);
      }
    }
    store_wait();
  }
  cluster_sync();
}

template <int Stages, int Blocks, int BoxRows>
void pipeline() {
  using Box = SharedTile<__half, BoxRows, 64>;
  constexpr int rows = 64 * streamed_steps, count = rows * 128;
  Buffer<__half> from(count, [](int i) { return i % 2039 + 0.F; }), to(Blocks * count);
  Launches l;
  LAUNCH(l.plan, (stream_tiles<Stages, Blocks, Box>),
         {.grid = Blocks, .block = 256, .shared = 70000, .cluster = Blocks},
         tile_map<Box>(l.plan, from.device, {rows, 128}),
         tile_map<Strip>(l.plan, to.device, {Blocks, rows, 128}));
  l.run(to);
  for (int i = 0; i < Blocks * count; ++i) expect(to[i], from[i % count], i / 128, i % 128);
}
CHECK(pipeline<3, 1, 64>);
CHECK(pipeline<2, 4, 32>);

/// A warpgroup produces with ordinary stores, and gives its registers to the two that consume.
__global__ void __launch_bounds__(384, 1) produce_by_threads(int* to) {
  struct Values {
    int v[128];
  };
  __shared__ Pipeline<Values, 2, 1, 128> pipe;
  if (threadIdx.x == 0) pipe.init(8);
  publish_barriers();
  if (warp_id() < 4) {
    shrink_registers<40>();
    for (int step = 0; step < 9; ++step) {
      pipe.produce(step,
                   [&](Values& stage, Barrier&) { stage.v[threadIdx.x] = step * threadIdx.x; });
    }
  } else {
    grow_registers<232>();
    int sum = 0;
    for (int step = 0; step < 9; ++step) {
      sum += pipe.wait(step).v[127 - threadIdx.x % 128];
      pipe.release(step);
    }
    to[threadIdx.x - 128] = sum;
  }
}

void pipeline_of_threads() {
  Buffer<int> to(256);
  Launches l;
  LAUNCH(l.plan, produce_by_threads, {.block = 384}, to.device);
  l.run(to);
  for (int i = 0; i < 256; ++i) expect(to[i], 36 * (127 - i % 128), i);
}
CHECK(pipeline_of_threads);
