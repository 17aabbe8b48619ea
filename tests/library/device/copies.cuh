#pragma once

#include "harness.cuh"

/// Step s has rows 24s to 24s + 23 of a 100 x 40 matrix, padded to 64 columns.
template <int Stages>
__global__ void copy_in_stages(const __half* from, __half* to) {
  using Tile = SharedTile<__half, 24, 64>;
  __shared__ Tile stages[Stages];
  run_stages(
      stages, 5,
      [&](Tile& tile, int step) {
        load_async<128>(tile, from + step * 24 * 48, 48, 100 - 24 * step, 40);
      },
      [&](Tile& tile, int step) { dump(to + step * 24 * 64, tile); });
}

template <int Stages>
void staged_copies() {
  Buffer<__half> from(100 * 48, [](int i) { return i % 2039 + 1.F; }), to(120 * 64);
  Launches l;
  LAUNCH(l.plan, copy_in_stages<Stages>, {.block = 128}, from.device, to.device);
  l.run(to);
  for (int i = 0; i < 120 * 64; ++i) {
    const int row = i / 64, col = i % 64;
    expect(to[i], row < 100 && col < 40 ? from[row * 48 + col] : 0, row, col);
  }
}
CHECK(staged_copies<2>);
CHECK(staged_copies<7>);

__global__ void gather_rows(const float* from, float* to) {
  __shared__ SharedTile<float, 16, 16> tile;
  __shared__ __align__(8) float singles[64], doubles[128];
  const int i = threadIdx.x;
  gather_async<64>(tile, [&](int row, int col) {
    return row % 3 == 0 ? nullptr : from + (15 - row) * 16 + col;
  });
  copy_async<4>(singles + i, from + 63 - i, i % 5 != 0);
  copy_async<8>(doubles + 2 * i, from + 2 * i);
  copy_commit();
  copy_wait();
  __syncthreads();
  dump(to, tile);
  to[256 + i] = singles[i] + 1000 * doubles[127 - i];
}

void gathered_copies() {
  Buffer<float> from(256, [](int i) { return i + 1; }), to(320);
  Launches l;
  LAUNCH(l.plan, gather_rows, {.block = 64}, from.device, to.device);
  l.run(to);
  for (int i = 0; i < 256; ++i) {
    expect(to[i], i / 16 % 3 == 0 ? 0 : from[(15 - i / 16) * 16 + i % 16], i / 16, i % 16);
  }
  for (int i = 0; i < 64; ++i) expect(to[256 + i], (i % 5 != 0) * (64 - i) + 1000 * (128 - i), i);
}
CHECK(gathered_copies);

/// The address passes through memory, or the compiler would assume the answer.
__global__ void find_dynamic_memory(uint32_t* address) {
  __shared__ volatile uint32_t static_data[5];
  static_data[4] = shared_address(&dynamic_shared<char>());
  *address = static_data[4];
}

void dynamic_memory_is_aligned_after_static_memory() {
  Buffer<uint32_t> address(1);
  Launches l;
  LAUNCH(l.plan, find_dynamic_memory, {.shared = 16}, address.device);
  l.run(address);
  expect(address.host[0] % 1024, 0, 0);
}
CHECK(dynamic_memory_is_aligned_after_static_memory);
