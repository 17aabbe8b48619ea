// Clusters of blocks, which can reach each other's shared memory (sm_90). A block's memory may be
// touched only after that block has started and before it exits; `cluster_sync` ensures both.
#pragma once

#include "reductions.cuh"

namespace kevo {

/// This block's number within its cluster.
KEVO_DEVICE int cluster_rank() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

/// The two halves of `cluster_sync`, for work in between. They must alternate.
KEVO_DEVICE void cluster_arrive() {
  asm volatile("barrier.cluster.arrive;" ::: "memory");
}

KEVO_DEVICE void cluster_wait() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

/// __syncthreads() for every thread of the cluster.
KEVO_DEVICE void cluster_sync() {
  cluster_arrive();
  cluster_wait();
}

/// The same shared variable in block `rank` of the cluster.
template <class T>
KEVO_DEVICE T& in_block(T& variable, int rank) {
  T* remote;
  asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(&variable), "r"(rank));
  return *remote;
}

/// Reduces one value from each of the cluster's `Blocks` blocks, such as `block_reduce` gives.
/// Every thread calls it, after a `cluster_arrive()` of its own near the kernel's start. Give each
/// call its own arrival and its own `scratch` in shared memory. A block may exit straight after.
template <class T, class Op, int Blocks>
KEVO_DEVICE T cluster_reduce(T value, Op op, T (&scratch)[Blocks]) {
  cluster_wait();
  if (threadIdx.x < Blocks) in_block(scratch[cluster_rank()], threadIdx.x) = value;
  cluster_sync();
  return detail::reduce_partials<Blocks>([&](int block) { return scratch[block]; }, op);
}

}  // namespace kevo
