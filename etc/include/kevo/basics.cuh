// Where a thread is, and what the other headers have in common. Blocks are one-dimensional.
#pragma once

#include <cstdint>

#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1205
#error "kevo's kernel library needs CUDA 12.5 or later"
#endif

#define KEVO_DEVICE __device__ __forceinline__

namespace kevo {

template <class A, class B>
__host__ __device__ constexpr auto ceil_div(A count, B size) {
  return (count + size - 1) / size;
}

KEVO_DEVICE int lane_id() {
  return threadIdx.x % 32;
}

/// Call it from the whole warp. The shuffle tells the compiler that every lane has the same value.
KEVO_DEVICE int warp_id() {
  return __shfl_sync(~0U, threadIdx.x / 32, 0);
}

/// The block's dynamic shared memory. Launch with `.shared = sizeof(Layout)`.
template <class Layout>
KEVO_DEVICE Layout& dynamic_shared() {
  extern __shared__ __align__(1024) unsigned char kevo_dynamic_shared[];
  return *reinterpret_cast<Layout*>(kevo_dynamic_shared);
}

/// The 32-bit address by which PTX knows a place in shared memory.
KEVO_DEVICE uint32_t shared_address(const void* place) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(place));
}

/// Waits until `threads` threads, in whole warps, have synced or arrived at barrier `id` (1 to 15).
KEVO_DEVICE void named_sync(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

KEVO_DEVICE void named_arrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

namespace detail {

template <class A, class B>
constexpr bool same = false;
template <class A>
constexpr bool same<A, A> = true;

/// An asm statement has a fixed list of operands. To shorten a list, the statement has this text
/// after each operand and closes a comment after the last, so that PTX ignores the surplus.
template <bool Last>
struct EndList {
  static constexpr char text[] = "";
};
template <>
struct EndList<true> {
  static constexpr char text[] = "/*";
};

}  // namespace detail
}  // namespace kevo
