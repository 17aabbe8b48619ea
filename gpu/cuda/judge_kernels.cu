// The judge's own device code. Every name starts with kevo_judge_, so that tools can be told to
// skip it.
#include "gpu/judge/portable/difference.hpp"
#include "gpu/judge/portable/patterns.hpp"

using namespace kevo::gpu;

namespace {

constexpr unsigned whole_warp = 0xFFFFFFFFU;

template <class Work>
__device__ void for_each_index(std::int64_t count, Work work) {
  const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += stride) {
    work(i);
  }
}

__device__ Difference from_lane_below(const Difference& own, int distance) {
  const auto fetch = [&](auto value) { return __shfl_down_sync(whole_warp, value, distance); };
  return {fetch(own.expected_squares), fetch(own.expected_max), fetch(own.error_squares),
          fetch(own.error_max),        fetch(own.non_finite),   fetch(+own.mismatched) != 0,
          fetch(+own.spread) != 0};
}

__device__ std::uint64_t nanoseconds() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  return now;
}

template <class Real>
__device__ void multiply_adds(int steps, float* sink) {
  Real sums[8];
  for (int i = 0; i < 8; ++i) sums[i] = Real(threadIdx.x + i);
  const Real factor = Real(1) / Real(steps);
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    for (Real& sum : sums) sum = sum * factor + Real(1);
  }
  Real total = 0;
  for (const Real sum : sums) total += sum;
  if (total < 0) *sink = 1;
}

/// Two fp16 numbers near ±1: zeros would draw less power, and so run faster than real data.
__device__ unsigned random_halves(unsigned index) {
  return (static_cast<unsigned>(random_bits(1, index)) & 0x83FF83FFU) | 0x38003800U;
}

}  // namespace

extern "C" __global__ void kevo_judge_fill(const __grid_constant__ Elements target,
                                           std::int64_t count, const __grid_constant__ Fill fill) {
  for_each_index(count, [&](std::int64_t i) { target.store(i, fill_value(fill, i)); });
}

extern "C" __global__ void kevo_judge_convert(const __grid_constant__ Elements source,
                                              const __grid_constant__ Elements target,
                                              std::int64_t count) {
  for_each_index(count, [&](std::int64_t i) { target.copy(i, source); });
}

/// A warp to a segment.
extern "C" __global__ void kevo_judge_compare(const __grid_constant__ Comparison comparison,
                                              Difference* differences) {
  const Segments& segments = comparison.segments;
  for_each_index(segments.count() * warpSize, [&](std::int64_t thread) {
    const std::int64_t segment = thread / 32;
    const std::int64_t start = segments.start(segment);
    const std::int64_t length = segments.length(segment);
    Difference sum;
    for (std::int64_t i = thread % 32; i < length; i += 32) sum.merge(comparison.at(start + i));
    for (int distance = 16; distance > 0; distance /= 2) sum.merge(from_lane_below(sum, distance));
    if (thread % 32 == 0) differences[segment] = sum;
  });
}

extern "C" __global__ void kevo_judge_checksum(const ulonglong2* pairs, std::int64_t count,
                                               std::uint64_t key, unsigned long long* total) {
  unsigned long long sum = 0;
  for_each_index(count, [&](std::int64_t i) {
    const ulonglong2 pair = pairs[i];
    sum += checksum_term(pair.x, 2 * i, key) + checksum_term(pair.y, 2 * i + 1, key);
  });
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(whole_warp, sum, distance);
  }
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

/// Lines that a kernel marked evict-last would otherwise outlive the flush.
extern "C" __global__ void kevo_judge_demote(const char* start, std::int64_t lines) {
  for_each_index(lines, [&](std::int64_t i) {
    asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(start + 128 * i));
  });
}

extern "C" __global__ void kevo_judge_touch(const volatile char* start, std::int64_t sectors) {
  for_each_index(sectors, [&](std::int64_t i) { static_cast<void>(start[32 * i]); });
}

/// Shared memory keeps its content from launch to launch.
extern "C" __global__ void kevo_judge_poison_shared(int words, unsigned poison) {
  extern __shared__ unsigned shared[];
  for (int i = threadIdx.x; i < words; i += blockDim.x) {
    static_cast<volatile unsigned*>(shared)[i] = poison;
  }
}

/// Holds the stream while the timed work is queued. It gives up, because a baseline that waits for
/// the device would otherwise wait for ever.
extern "C" __global__ void kevo_judge_block(const volatile int* released) {
  const std::uint64_t give_up = nanoseconds() + 20'000'000;
  while (*released == 0 && nanoseconds() < give_up) {
  }
}

extern "C" __global__ void kevo_judge_nothing() {}

// The ceilings. Each thread does 16 operations a step.
extern "C" __global__ void kevo_judge_fp32_rate(int steps, float* sink) {
  multiply_adds<float>(steps, sink);
}

extern "C" __global__ void kevo_judge_fp64_rate(int steps, float* sink) {
  multiply_adds<double>(steps, sink);
}

/// Each thread does 2048 operations a step.
extern "C" __global__ void kevo_judge_matrix_rate(int steps, float* sink) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(1024) unsigned tile[2048];
  for (unsigned i = threadIdx.x; i < 2048; i += blockDim.x) tile[i] = random_halves(i);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  const std::uint64_t descriptor = __cvta_generic_to_shared(tile) >> 4 | 8ULL << 16 | 16ULL << 32;
  float first;
  asm volatile(
      "{ .reg .f32 d<64>; .reg .pred more; .reg .s32 left; mov.s32 left, %2;\n"
      "wgmma.fence.sync.aligned;\n"
      "again: wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
      "d0,d1,d2,d3,d4,d5,d6,d7,d8,d9,d10,d11,d12,d13,d14,d15,d16,d17,d18,d19,d20,d21,d22,d23,"
      "d24,d25,d26,d27,d28,d29,d30,d31,d32,d33,d34,d35,d36,d37,d38,d39,d40,d41,d42,d43,d44,d45,"
      "d46,d47,d48,d49,d50,d51,d52,d53,d54,d55,d56,d57,d58,d59,d60,d61,d62,d63"
      "}, %1, %1, 1, 1, 1, 0, 0;\n"
      "sub.s32 left, left, 1; setp.gt.s32 more, left, 0; @more bra again;\n"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.f32 %0, d0; }"
      : "=f"(first)
      : "l"(descriptor), "r"(steps)
      : "memory");
  if (first == 0.5F) *sink = 1;
#else
  const unsigned operand = random_halves(threadIdx.x);
  float sums[16][4] = {};
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (float(&sum)[4] : sums) {
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, "
          "{%4,%4}, {%0,%1,%2,%3};"
          : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
          : "r"(operand));
    }
  }
  float total = 0;
  for (const float(&sum)[4] : sums) total += sum[0];
  if (total == 0.5F) *sink = 1;
#endif
}
