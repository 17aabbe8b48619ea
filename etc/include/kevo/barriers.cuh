// Barriers in shared memory that count arrivals and copied bytes, and a pipeline of them (sm_90).
#pragma once

#include "cluster.cuh"

namespace kevo {

/// Lets TMA and wgmma see what this thread has written to shared memory. Every writer calls it,
/// before the barrier that hands the data over.
KEVO_DEVICE void fence_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// An mbarrier. A phase ends when all of its arrivals and all of its expected bytes have come.
class Barrier {
 public:
  /// One thread calls it, and then every thread calls `publish_barriers`.
  KEVO_DEVICE void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals)
                 : "memory");
  }

  /// Makes this phase wait for more bytes. Call it before arriving.
  KEVO_DEVICE void expect(int bytes) {
    asm volatile("mbarrier.expect_tx.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
  }

  KEVO_DEVICE void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  /// Arrives at the same barrier in block `rank` of the cluster, to say that a buffer is free. It
  /// does not publish this thread's writes to that block.
  KEVO_DEVICE void arrive_in(int rank) {
    uint32_t remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address()), "r"(rank));
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(remote) : "memory");
  }

  /// Waits for the end of phase `phase`, counted from 0, which must be the current phase or the one
  /// before. Phase -1 has ended from the start.
  KEVO_DEVICE void wait(int phase) {
    uint32_t ended;
    do {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
          " selp.u32 %0, 1, 0, p; }"
          : "=r"(ended)
          : "r"(address()), "r"(phase & 1)
          : "memory");
    } while (ended == 0);
  }

  KEVO_DEVICE uint32_t address() const { return shared_address(&state_); }

 private:
  uint64_t state_;
};

/// Every thread of a cluster of `Blocks` blocks calls it between initialising barriers and using
/// them.
template <int Blocks = 1>
KEVO_DEVICE void publish_barriers() {
  fence_async();
  if constexpr (Blocks == 1) {
    __syncthreads();
  } else {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    cluster_sync();
  }
}

/// A ring of stages in shared memory, which a producer fills while consumer warps use them. Both
/// sides number their steps 0, 1, 2 and so on for the whole kernel, across tiles.
///
/// With `Blocks` over 1, a stage is refilled only when every block of the cluster has released it,
/// as multicast needs. All blocks then take the same steps, and end with `cluster_sync`.
///
/// `Writers` is the number of producer threads, if they write to the stage themselves. It is 0 if
/// one thread produces, and only starts TMA loads.
template <class Stage, int Stages, int Blocks = 1, int Writers = 0>
class Pipeline {
 public:
  /// One thread calls it, and then every thread calls `publish_barriers<Blocks>`.
  KEVO_DEVICE void init(int consumer_warps) {
#pragma unroll
    for (int slot = 0; slot < Stages; ++slot) {
      full_[slot].init(Writers == 0 ? 1 : Writers);
      empty_[slot].init(consumer_warps * Blocks * (Writers == 0 ? 1 : 32));
    }
  }

  /// Each producer thread calls it. It waits for a free stage, and calls `fill(stage, barrier)`,
  /// which writes the stage or starts TMA loads on that barrier.
  template <class Fill>
  KEVO_DEVICE void produce(uint32_t step, Fill fill) {
    empty_[step % Stages].wait(step / Stages - 1);
    fill(stages[step % Stages], full_[step % Stages]);
    full_[step % Stages].arrive();
  }

  /// Waits until the step's stage is full.
  KEVO_DEVICE Stage& wait(uint32_t step) {
    full_[step % Stages].wait(step / Stages);
    return stages[step % Stages];
  }

  /// Each consumer warp calls it as a whole, once its reads and its products from the stage are
  /// complete. If TMA refills a stage that it read with loads of its own, it calls `fence_async`
  /// first.
  KEVO_DEVICE void release(uint32_t step) {
    Barrier& empty = empty_[step % Stages];
    const auto tell = [&](int block) { Blocks == 1 ? empty.arrive() : empty.arrive_in(block); };
    if constexpr (Writers == 0) {
      __syncwarp();
      if (lane_id() < Blocks) tell(lane_id());
    } else {
      // One arrival for the warp would do, but racecheck would not see the other lanes' order.
#pragma unroll
      for (int block = 0; block < Blocks; ++block) tell(block);
    }
  }

  Stage stages[Stages];

 private:
  Barrier full_[Stages], empty_[Stages];
};

}  // namespace kevo
