// Tensor core products of small integers, which are exact in every type.
#pragma once

#include "harness.cuh"

enum Form { plain, flipped, in_registers };

/// A tile that holds a Rows x Cols operand, or its transpose.
template <class T, int Rows, int Cols, Form How, int Swizzle>
struct Held {
  __device__ void set(const T* from) { fill<How == flipped>(tile, from); }
  __device__ decltype(auto) get() const {
    if constexpr (How == flipped) {
      return transposed(tile);
    } else {
      return (tile);
    }
  }
  SharedTile<T, How == flipped ? Cols : Rows, How == flipped ? Rows : Cols, Swizzle> tile;
};

template <class T>
auto operand(unsigned salt) {
  return [=](int i) -> float { return small(i, salt) + (detail::same<T, uint8_t> ? 200 : 0); };
}

/// `kernel` gives `times` the product of A, from row `first_row`, and B, from column `first_col`.
template <auto Kernel, class A, class B>
void check_product(int threads, int rows, int cols, int depth, int times, int first_row,
                   int first_col) {
  const int wide = cols + first_col;
  Buffer<A> a((rows + first_row) * depth, operand<A>(1));
  Buffer<B> b(depth * wide, operand<B>(2));
  Buffer<float> d(rows * cols);
  Launches l;
  LAUNCH(l.plan, Kernel, {.block = threads, .shared = 65536}, a.device, b.device, d.device);
  l.run(d);
  for (int i = 0; i < rows * cols; ++i) {
    const int row = i / cols, col = i % cols;
    double sum = 0;
    for (int k = 0; k < depth; ++k) {
      sum += a[(row + first_row) * depth + k] * b[k * wide + col + first_col];
    }
    expect(d[i], times * sum, row, col);
  }
}

template <class A, Form HowA, class B, Form HowB, int Swizzle, int Depth>
__global__ void multiply_by_warp(const A* a, const B* b, float* to) {
  struct Shared {
    Held<A, 64, Depth, HowA, Swizzle> a;
    Held<B, Depth, 64, HowB, Swizzle> b;
  }& shared = dynamic_shared<Shared>();
  shared.a.set(a);
  shared.b.set(b);
  __syncthreads();
  Accumulator<32, typename detail::Operand<A>::Sum> d[2], last;
#pragma unroll 1
  for (int k = 0; k < Depth; k += Depth / 2) {
    Fragment<A, Depth / 2> left[2], third;
    for (int i = 0; i < 2; ++i) load(left[i], shared.a.get(), 16 + 16 * i, k);
    load(third, shared.a.get(), 48, k);
    mma(d, left, shared.b.get(), k, 32);
    mma(last, third, shared.b.get(), k, 32);
  }
  for (int i = 0; i < 2; ++i) store_global(to + i * 16 * 32, 32, d[i]);
  store_global(to + 32 * 32, 32, last);
}

template <class A, Form HowA, class B, Form HowB, int Swizzle>
void mma_product() {
  constexpr int depth = 128 / sizeof(A);
  check_product<multiply_by_warp<A, HowA, B, HowB, Swizzle, depth>, A, B>(32, 48, 32, depth, 1, 16,
                                                                          32);
}
CHECK(mma_product<__half, plain, __half, plain, 128>);
CHECK(mma_product<__half, flipped, __half, flipped, 64>);
CHECK(mma_product<bf16, plain, bf16, flipped, 0>);
CHECK(mma_product<float, plain, float, flipped, 32>);
CHECK(mma_product<int8_t, plain, uint8_t, flipped, 16>);
#if ARCHITECTURE >= 89
CHECK(mma_product<e4m3, plain, e5m2, flipped, 128>);
#endif

/// Runs an accumulator through each way of reading and storing it. Its values are its positions.
template <class T>
__global__ void use_accumulator(T* through_tile, T* clipped, float* rows) {
  __shared__ SharedTile<T, 24, 64> tile;
  for (int i = threadIdx.x; i < 24 * 64; i += 32) tile.at(i / 64, i % 64) = T(0.F);
  __syncwarp();
  Accumulator<48> d;
  d.for_each([](float& value, int row, int col) { value = 4 * row + col; });
  store(tile, d.part<32>(16), 8, 32);
  if constexpr (sizeof(T) == 2) store(tile, to_fragment<T>(d).template part<16>(32), 8, 0);
  if constexpr (sizeof(T) != 2) store(tile, d.part<16>(32), 8, 0);
  __syncwarp();
  dump(through_tile, tile);
  store_global(clipped, 50, d, 11, 38);
  d.for_each_by_row([](float& value, int half) { value += 1000 * half; });
  for (int half = 0; half < 2; ++half) {
    rows[d.row(2 * half)] = warp_reduce<4>(d.reduce_own(half, Sum{}), Sum{});
  }
}

template <class T>
void accumulator() {
  Buffer<T> tile(24 * 64), clipped(16 * 50);
  Buffer<float> rows(16);
  Launches l;
  LAUNCH(l.plan, use_accumulator<T>, {.block = 32}, tile.device, clipped.device, rows.device);
  l.run(tile, clipped, rows);
  for (int i = 0; i < 24 * 64; ++i) {
    const int row = i / 64 - 8, col = i % 64;
    const bool stored = row >= 0 && col / 16 != 1;
    expect(tile[i], stored ? 4 * row + (col < 16 ? col + 32 : col - 16) : 0, row, col);
  }
  for (int i = 0; i < 16 * 50; ++i) {
    expect(clipped[i], i / 50 < 11 && i % 50 < 38 ? i / 50 * 4 + i % 50 : 99, i / 50, i % 50);
  }
  for (int row = 0; row < 16; ++row) expect(rows[row], 48 * (4 * row + row / 8 * 1000 + 23.5), row);
}
CHECK(accumulator<__half>);
CHECK(accumulator<float>);
CHECK(accumulator<int8_t>);

#if ARCHITECTURE >= 90
/// Multiplies twice, first over garbage. A starts `Skip` rows into its tile.
template <class A, Form HowA, class B, Form HowB, int Swizzle, int Cols, int Depth, int Skip>
__global__ void multiply_by_warpgroup(const A* a, const B* b, float* to) {
  struct Shared {
    Held<A, HowA == flipped ? 64 : 128, Depth, HowA, Swizzle> a;
    Held<B, Depth, Cols, HowB, Swizzle> b;
  }& shared = dynamic_shared<Shared>();
  if constexpr (HowA == flipped) {
    shared.a.set(a);
  } else {
    fill(shared.a.tile.template part<64>(Skip), a + Skip * Depth);
  }
  shared.b.set(b);
  fence_async();
  __syncthreads();
  Accumulator<Cols, typename detail::Operand<A>::Sum> d;
  d.for_each([](auto& value, int, int) { value = 77; });
  Fragment<A, Depth> left{};
  if constexpr (HowA == in_registers) load(left, shared.a.tile, Skip + 16 * warp_id());
#pragma unroll 1
  for (int time = 0; time < 2; ++time) {
    wgmma_begin(d, left);
    if constexpr (HowA == in_registers) wgmma(d, left, shared.b.get(), time > 0);
    if constexpr (HowA == flipped) wgmma(d, shared.a.get(), shared.b.get(), time > 0);
    if constexpr (HowA == plain) {
      wgmma(d, shared.a.tile.template part<64>(Skip), shared.b.get(), time > 0);
    }
    wgmma_commit();
    wgmma_wait(d);
  }
  store_global(to + 16 * warp_id() * Cols, Cols, d);
}

template <class A, Form HowA, class B, Form HowB, int Swizzle, int Cols, int RowBytes = 128>
void wgmma_product() {
  constexpr int depth = RowBytes / sizeof(A);
  constexpr int skip = HowA == flipped ? 0 : Swizzle == 16 ? 3 : 24;
  check_product<multiply_by_warpgroup<A, HowA, B, HowB, Swizzle, Cols, depth, skip>, A, B>(
      128, 64, Cols, depth, 2, skip, 0);
}
CHECK(wgmma_product<__half, plain, __half, plain, 128, 256>);
CHECK(wgmma_product<__half, plain, __half, flipped, 128, 8, 256>);
CHECK(wgmma_product<__half, flipped, __half, plain, 64, 64>);
CHECK(wgmma_product<__half, flipped, __half, plain, 32, 48>);
CHECK(wgmma_product<__half, flipped, __half, plain, 16, 24>);
CHECK(wgmma_product<__half, in_registers, __half, plain, 128, 72>);
CHECK(wgmma_product<bf16, flipped, bf16, flipped, 128, 16>);
CHECK(wgmma_product<bf16, plain, bf16, flipped, 16, 24>);
CHECK(wgmma_product<bf16, in_registers, bf16, flipped, 32, 16>);
CHECK(wgmma_product<float, plain, float, flipped, 64, 40>);
CHECK(wgmma_product<float, in_registers, float, flipped, 128, 16>);
CHECK(wgmma_product<e4m3, plain, e4m3, flipped, 128, 24>);
CHECK(wgmma_product<e5m2, in_registers, e4m3, flipped, 64, 16>);
CHECK(wgmma_product<int8_t, plain, int8_t, flipped, 32, 32>);
CHECK(wgmma_product<uint8_t, in_registers, int8_t, flipped, 128, 16>);
#endif
