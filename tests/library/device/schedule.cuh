#pragma once

#include "harness.cuh"

__global__ void visit_tiles(int* visits, int* order) {
  const Share share = even_share(11 * 3, blockIdx.x, gridDim.x);
  for (int index = share.begin; index < share.end; ++index) {
    const TileIndex tile = grouped_tile(index, 11, 3, 4);
    atomicAdd(visits + tile.row * 3 + tile.col, 1);
    order[index] = 10 * tile.row + tile.col;
  }
}

void shares_visit_each_tile_once() {
  Buffer<int> visits(33, 0.F), order(33);
  Launches l;
  LAUNCH(l.plan, visit_tiles, {.grid = 7}, visits.device, order.device);
  l.run(visits, order);
  for (int i = 0; i < 33; ++i) expect(visits[i], 1, i / 3, i % 3);
  const int wanted[][2]{{1, 10}, {4, 1}, {12, 42}, {23, 70}, {24, 80}, {27, 81}};
  for (const auto& [index, tile] : wanted) expect(order[index], tile, index);
}
CHECK(shares_visit_each_tile_once);

__global__ void take_and_sum(uint32_t* counters, int* visits, int* total) {
  for (int item; (item = take_item(counters)) < 1000;) atomicAdd(visits + item, 1);
  if (!is_last_block(counters + 1, gridDim.x)) return;
  for (int i = threadIdx.x; i < 1000; i += blockDim.x) atomicAdd(total, __ldcg(visits + i));
}

void the_last_block_sees_every_item() {
  Buffer<uint32_t> counters(2, 0.F);
  Buffer<int> visits(1000, 0.F), total(1, 0.F);
  Launches l;
  LAUNCH(l.plan, take_and_sum, {.grid = 37, .block = 96}, counters.device, visits.device,
         total.device);
  l.run(visits, total);
  for (int i = 0; i < 1000; ++i) expect(visits[i], 96, i);
  expect(total[0], 96000, 0);
}
CHECK(the_last_block_sees_every_item);

/// Each round moves every value one block down. Block 0 is late.
__global__ void rotate_blocks(uint32_t* counter, int* values) {
  for (int round = 0; round < 5; ++round) {
    if (blockIdx.x == 0) __nanosleep(20000);
    const int value = __ldcg(values + (blockIdx.x + 1) % gridDim.x * 64 + threadIdx.x);
    grid_sync(counter);
    values[blockIdx.x * 64 + threadIdx.x] = value;
    grid_sync(counter);
  }
}

void grid_barrier() {
  Buffer<uint32_t> counter(1, 0.F);
  Buffer<int> values(12 * 64, [](int i) { return i; });
  Launches l;
  LAUNCH(l.plan, rotate_blocks, {.grid = 12, .block = 64, .cooperative = true}, counter.device,
         values.device);
  l.run(values);
  for (int i = 0; i < 12 * 64; ++i) expect(values[i], (i + 5 * 64) % (12 * 64), i);
}
CHECK(grid_barrier);

__global__ void write_late(int* value) {
  allow_next_launch();
  __nanosleep(500000);
  *value = 5;
}

__global__ void read_after(int* value) {
  wait_for_previous_launch();
  value[1] = value[0];
}

void dependent_launch() {
  Buffer<int> values(2);
  Launches l;
  LAUNCH(l.plan, write_late, {}, values.device);
  LAUNCH(l.plan, read_after, {.dependent = ARCHITECTURE >= 90}, values.device);
  l.run(values);
  expect(values[1], 5, 0);
}
CHECK(dependent_launch);

__global__ void hand_over(int* to) {
  __shared__ int value;
  if (warp_id() == 1) {
    __nanosleep(20000);
    if (lane_id() == 7) value = 5;
    named_arrive(3, 64);
  } else if (warp_id() == 2) {
    named_sync(3, 64);
    to[lane_id()] = value;
  }
}

void named_barrier() {
  Buffer<int> to(32);
  Launches l;
  LAUNCH(l.plan, hand_over, {.block = 96}, to.device);
  l.run(to);
  for (int i = 0; i < 32; ++i) expect(to[i], 5, i);
}
CHECK(named_barrier);
