// Attention on Hopper. A block takes 128 queries. Each of two warpgroups works out the weights of
// one tile of keys while its tensor cores apply the weights of the tile before.
#include <kevo/sm90.cuh>
using namespace kevo;

static_assert(TOKENS % 128 == 0 && HEAD_DIM == 128);
constexpr int STEPS = TOKENS / 128;
constexpr float SCALE = 1.44269504F * 0.0883883476F;  // log2(e) / sqrt(HEAD_DIM)

using Tile = SharedTile<__half, 128, HEAD_DIM>;
using OutTile = SharedTile<__half, 16, HEAD_DIM>;
struct Shared {
  Pipeline<Tile, 1> q;
  Pipeline<Tile, 2> k, v;
  OutTile out[8];
};
struct Maps {
  TileMap<Tile> q, k, v;
  TileMap<OutTile> out;
};

__global__ void __launch_bounds__(384, 1) attend(const __grid_constant__ Maps maps) {
  Shared& shared = dynamic_shared<Shared>();
  if (threadIdx.x == 0) shared.q.init(8), shared.k.init(8), shared.v.init(8);
  publish_barriers();
  const int warp = warp_id() - 4, row = 128 * blockIdx.x, first_key = row / TOKENS * TOKENS;

  if (warp < 0) {
    shrink_registers<40>();
    const auto feed = [](auto& pipe, const TileMap<Tile>& map, int first, int steps) {
      for (int step = 0; step < steps; ++step) {
        pipe.produce(step, [&](Tile& tile, Barrier& full) {
          tma_load(tile, map, full, first + 128 * step, 0);
        });
      }
    };
    if (threadIdx.x == 0) feed(shared.q, maps.q, row, 1);
    if (threadIdx.x == 32) feed(shared.k, maps.k, first_key, STEPS);
    if (threadIdx.x == 64) feed(shared.v, maps.v, first_key, STEPS);
  } else {
    grow_registers<232>();
    const auto& queries = shared.q.wait(0).part<64>(warp / 4 * 64);
    Accumulator<128> scores;
    Accumulator<HEAD_DIM> out;
    Fragment<__half, 128> weights;
    float top[2] = {-FLT_MAX, -FLT_MAX}, total[2] = {}, shrink[2];  // of this lane's two rows

    const auto start_scores = [&](int step) {
      const Tile& keys = shared.k.wait(step);
      wgmma_begin(scores);
      wgmma(scores, queries, transposed(keys), false);
      wgmma_commit();
    };
    const auto start_values = [&](int step) {
      const Tile& values = shared.v.wait(step);
      wgmma_begin(out, weights);
      wgmma(out, weights, values);
      wgmma_commit();
    };
    const auto softmax = [&] {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const float high = fmaxf(top[half], warp_reduce<4>(scores.reduce_own(half, Max{}), Max{}));
        shrink[half] = fast_exp2((top[half] - high) * SCALE);
        top[half] = high;
      }
      scores.for_each_by_row([&](float& x, int half) { x = fast_exp2((x - top[half]) * SCALE); });
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        total[half] = total[half] * shrink[half] + scores.reduce_own(half, Sum{});
      }
    };

    start_scores(0);
    wgmma_wait(scores);
    shared.k.release(0);
    softmax();
    weights = to_fragment<__half>(scores);
#pragma unroll 1
    for (int step = 1; step < STEPS; ++step) {
      start_scores(step);
      start_values(step - 1);
      wgmma_wait<1>(scores);
      shared.k.release(step);
      softmax();
      wgmma_wait(out, scores);
      shared.v.release(step - 1);
      weights = to_fragment<__half>(scores);
      out.for_each_by_row([&](float& x, int half) { x *= shrink[half]; });
    }
    start_values(STEPS - 1);
    wgmma_wait(out);

    const float inverse[]{1 / warp_reduce<4>(total[0], Sum{}), 1 / warp_reduce<4>(total[1], Sum{})};
    out.for_each_by_row([&](float& x, int half) { x *= inverse[half]; });
    warp_store(maps.out, shared.out[warp], out, row + 16 * warp, 0);
    store_wait();
  }
}

__host__ __device__ void plan(Plan& p, Args a) {
  constexpr long long shape[]{BATCH * HEADS * TOKENS, HEAD_DIM};
  const Maps maps{tile_map<Tile>(p, a.q, shape), tile_map<Tile>(p, a.k, shape),
                  tile_map<Tile>(p, a.v, shape), tile_map<OutTile>(p, a.out, shape)};
  LAUNCH(p, attend, {.grid = shape[0] / 128, .block = 384, .shared = sizeof(Shared)}, maps);
}
