#pragma once

#include "harness.cuh"

enum Result { lanes_sum, smallest, largest, log_sum, mean, variance, results };

/// Over a block, and then over its cluster. Two threads have no value for the ExpSum or the
/// Moments.
template <int Warps, int Blocks>
__global__ void reduce_all(const float* x, float* to) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  const auto reduce = [](auto value, auto op) {
    __shared__ decltype(value) of_warps[Warps];
    value = block_reduce(value, op, of_warps);
#if ARCHITECTURE >= 90
    if constexpr (Blocks > 1) {
      __shared__ decltype(value) of_blocks[Blocks];
      cluster_arrive();
      value = cluster_reduce(value, op, of_blocks);
    }
#endif
    return value;
  };
  const float value = x[index];
  const ExpSum exps = reduce(index < 2 ? ExpSum{-INFINITY, 0} : ExpSum{value, 1}, Sum{});
  const Moments moments = reduce(index < 2 ? Moments{} : Moments{1, value, 0}, Sum{});
  to += index * results;
  to[lanes_sum] = warp_reduce<8>(value, Sum{});
  to[smallest] = reduce(value, Min{});
  to[largest] = reduce(value, Max{});
  to[log_sum] = exps.max + logf(exps.sum);
  to[mean] = moments.mean;
  to[variance] = moments.squares / moments.count;
}

/// The values are near 10,000, where exp overflows and E[x^2] - E[x]^2 cancels.
template <int Warps, int Blocks>
void reductions() {
  const int count = Blocks * Warps * 32;
  Buffer<float> x(count, [](int i) { return 10000 + small(i) + i / 32 * 0.5F; }),
      to(count * results);
  Launches l;
  LAUNCH(l.plan, (reduce_all<Warps, Blocks>),
         {.grid = Blocks, .block = Warps * 32, .cluster = Blocks}, x.device, to.device);
  l.run(to);
  double low = 1e9, high = 0, exps = 0, sum = 0, squares = 0;
  for (int i = 0; i < count; ++i) {
    low = std::fmin(low, x[i]);
    high = std::fmax(high, x[i]);
    if (i < 2) continue;
    exps += std::exp(x[i] - 10000);
    sum += x[i] / (count - 2);
    squares += x[i] * x[i] / (count - 2);
  }
  for (int i = 0; i < count; ++i) {
    double of_lanes = 0;
    for (int lane = 0; lane < 8; ++lane) of_lanes += x[i / 8 * 8 + lane];
    expect(to[i * results + lanes_sum], of_lanes, i, lanes_sum);
    expect(to[i * results + smallest], low, i, smallest);
    expect(to[i * results + largest], high, i, largest);
    expect(to[i * results + log_sum], 10000 + std::log(exps), i, log_sum, 2e-3);
    expect(to[i * results + mean], sum, i, mean, 5e-3);
    expect(to[i * results + variance], squares - sum * sum, i, variance, 2e-2);
  }
}
CHECK(reductions<6, 1>);
#if ARCHITECTURE >= 90
CHECK(reductions<4, 3>);
#endif
