// y = x w on Hopper, where N and K are multiples of 8. Persistent pairs of blocks
// take 256 x 256 of y, and share the loads of w. A tile is stored while the next one is multiplied.
// knob GROUP: 8, 4
#include <kevo/sm90.cuh>
using namespace kevo;

constexpr int PAIR = 2, STEPS = ceil_div(K, 64);
constexpr int TILE_ROWS = ceil_div(M, 256), TILE_COLS = ceil_div(N, 256);
constexpr int TILES = TILE_ROWS * TILE_COLS;
static_assert(STEPS > 16);  // steps 4, 8, 12 and 16 each store a quarter of the tile before

using XTile = SharedTile<__half, 128, 64>;
using WTile = SharedTile<__half, 64, 256>;
using YTile = SharedTile<__half, 16, 64>;
struct Stage {
  XTile x;
  WTile w;
};
struct Shared {
  Pipeline<Stage, 4, PAIR> pipe;
  YTile y[8][2];
};
struct Maps {
  TileMap<XTile> x;
  TileMap<WTile> w;
  TileMap<YTile> y;
};

/// Where this block's 128 x 256 of a tile starts.
__device__ __forceinline__ TileIndex corner(int tile) {
  const TileIndex index = grouped_tile(tile, TILE_ROWS, TILE_COLS, GROUP);
  return {256 * index.row + 128 * cluster_rank(), 256 * index.col};
}

__global__ void __launch_bounds__(384, 1) gemm(const __grid_constant__ Maps maps) {
  Shared& shared = dynamic_shared<Shared>();
  if (threadIdx.x == 0) shared.pipe.init(8);
  if (threadIdx.x == 32) prefetch_map(maps.x), prefetch_map(maps.w), prefetch_map(maps.y);
  publish_barriers<PAIR>();
  const int warp = warp_id() - 4, first = blockIdx.x / PAIR, pairs = gridDim.x / PAIR;
  int step = 0;

  if (warp < 0) {
    shrink_registers<40>();
    for (int tile = first; tile < TILES && threadIdx.x == 0; tile += pairs) {
      const TileIndex at = corner(tile);
      const bool backwards = tile / pairs % 2;  // starts with what is still in L2
#pragma unroll 1
      for (int i = 0; i < STEPS; ++i) {
        const int k = 64 * (backwards ? STEPS - 1 - i : i);
        shared.pipe.produce(step++, [&](Stage& stage, Barrier& full) {
          tma_load<PAIR>(stage.w, maps.w, full, k, at.col);
          tma_load(stage.x, maps.x, full, at.row, k);
        });
      }
    }
  } else {
    grow_registers<232>();
    Accumulator<256> sums;
    Fragment<__half, 256> finished;
    TileIndex at{};
    const auto write = [&](int quarter) {
      warp_store<2>(maps.y, shared.y[warp][quarter % 2], finished.part<64>(64 * quarter),
                    at.row + 16 * warp, at.col + 64 * quarter);
    };
    for (int tile = first; tile < TILES; tile += pairs) {
#pragma unroll 1
      for (int i = 0; i < STEPS; ++i, ++step) {
        const Stage& stage = shared.pipe.wait(step);
        wgmma_begin(sums);
        wgmma(sums, stage.x.part<64>(warp / 4 * 64), stage.w, i > 0);
        wgmma_commit();
        wgmma_wait<1>();
        if (i > 0) shared.pipe.release(step - 1);
#pragma unroll
        for (int quarter = 0; quarter < 4; ++quarter) {
          if (tile != first && i == 4 * quarter + 4) write(quarter);
        }
      }
      wgmma_wait(sums);
      shared.pipe.release(step - 1);
      finished = to_fragment<__half>(sums);
      at = corner(tile);
    }
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) write(quarter);
    store_wait();
  }
  cluster_sync();
}

__host__ __device__ void plan(Plan& p, Args a) {
  const Maps maps{tile_map<XTile>(p, a.x, {M, K}), tile_map<WTile>(p, a.w, {K, N}),
                  tile_map<YTile>(p, a.y, {M, N})};
  const int waves = ceil_div(TILES, p.multiprocessors() / PAIR);
  const int blocks = PAIR * ceil_div(TILES, waves);  // the fewest that need no further wave
  LAUNCH(p, gemm, {.grid = blocks, .block = 384, .shared = sizeof(Shared), .cluster = PAIR}, maps);
}
