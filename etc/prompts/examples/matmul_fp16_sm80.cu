// y = x w on Ampere and Ada. A block takes 128 x 128 of y, and each of its four warps 64 x 64.
// knob STAGES: 3, 2
// knob GROUP: 8, 4, 16
#include <kevo/sm80.cuh>
using namespace kevo;

struct Stage {
  SharedTile<__half, 128, 64> x;
  SharedTile<__half, 64, 128> w;
};
using Stages = Stage[STAGES];
constexpr int TILE_ROWS = ceil_div(M, 128), TILE_COLS = ceil_div(N, 128);

__global__ void __launch_bounds__(128) gemm(Args a) {
  const TileIndex tile = grouped_tile(blockIdx.x, TILE_ROWS, TILE_COLS, GROUP);
  const int row = 128 * tile.row, col = 128 * tile.col;
  const int warp_row = warp_id() / 2 * 64, warp_col = warp_id() % 2 * 64;
  static_assert(M % 128 == 0 && N % 128 == 0 && K % 64 == 0);  // or give the copies their limits
  Accumulator<64> sums[4];
  run_stages(
      dynamic_shared<Stages>(), K / 64,
      [&](Stage& stage, int step) {
        load_async<128>(stage.x, a.x + row * K + 64 * step, K);
        load_async<128>(stage.w, a.w + 64 * step * N + col, N);
      },
      [&](Stage& stage, int) {
#pragma unroll
        for (int k = 0; k < 64; k += 16) {
          Fragment<__half, 16> x[4];
#pragma unroll
          for (int i = 0; i < 4; ++i) load(x[i], stage.x, warp_row + 16 * i, k);
          mma(sums, x, stage.w, k, warp_col);
        }
      });
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    store_global(a.y + (row + warp_row + 16 * i) * N + col + warp_col, N, sums[i]);
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, gemm, {.grid = TILE_ROWS * TILE_COLS, .block = 128, .shared = sizeof(Stages)}, a);
}
