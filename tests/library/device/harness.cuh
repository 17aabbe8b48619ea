// What the checks have in common. They launch through the same Plan and launcher as an export.
#pragma once

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#if ARCHITECTURE >= 90
#include <kevo/sm90.cuh>
#else
#include <kevo/sm80.cuh>
#endif

#define KEVO_KERNEL_HANDLE(kernel) reinterpret_cast<kevo::Address>(kernel)
enum { KEVO_OK, KEVO_FAILED, KEVO_NOT_COVERED };
#include "gpu/contract/prelude/launcher.h"

using namespace kevo;
using bf16 = __nv_bfloat16;
using e4m3 = __nv_fp8_e4m3;
using e5m2 = __nv_fp8_e5m2;

struct Check {
  const char* name;
  void (*run)();
};
inline std::vector<Check> checks;
inline int comparisons, mismatches;

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
/// Registers a function, under its own spelling.
#define CHECK(...) \
  const bool JOIN(registered, __COUNTER__) = (checks.push_back({#__VA_ARGS__, __VA_ARGS__}), true)

inline void expect(double found, double wanted, int row, int col = 0, double tolerance = 0) {
  ++comparisons;
  if (found == wanted || std::fabs(found - wanted) <= tolerance) return;
  if (++mismatches <= 4) std::printf("  at (%d, %d): %.9g, not %.9g\n", row, col, found, wanted);
}

inline void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("  %s\n", cudaGetErrorString(status));
  std::exit(1);
}

/// A scattered integer from -4 to 4, which every operand type holds exactly.
inline int small(unsigned index, unsigned salt = 0) {
  const unsigned mixed = (index + salt * 7919 + 1) * 2654435761U;
  return static_cast<int>((mixed ^ mixed >> 15) * 2246822519U >> 8) % 9 - 4;
}

/// Device memory, and its copy on the host. `value(i)` gives the elements.
template <class T>
struct Buffer {
  template <class Value>
  Buffer(int count, Value value) : host(count) {
    for (int i = 0; i < count; ++i) host[i] = static_cast<T>(value(i));
    require(cudaMalloc(&device, count * sizeof(T)));
    require(cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit Buffer(int count, float all = 99) : Buffer(count, [=](int) { return all; }) {}
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(device); }

  void download() {
    require(cudaMemcpy(host.data(), device, host.size() * sizeof(T), cudaMemcpyDeviceToHost));
  }
  double operator[](int index) const { return static_cast<float>(host[index]); }

  std::vector<T> host;
  T* device;
};

/// A plan that makes its launches on `run`, and then downloads the outputs.
struct Launches {
  template <class... Outputs>
  void run(Outputs&... outputs) {
    require(launch_plan(record, nullptr));
    require(cudaDeviceSynchronize());
    (outputs.download(), ...);
  }

  PlanRecord record;
  Plan plan{record, 0, 0};
};

/// Fills a tile element by element, from a matrix or from its transpose.
template <bool Transpose = false, class Tile>
__device__ void fill(Tile& tile, const typename Tile::Element* from) {
#pragma unroll 1
  for (int i = threadIdx.x; i < Tile::rows * Tile::cols; i += blockDim.x) {
    const int row = i / Tile::cols, col = i % Tile::cols;
    tile.at(row, col) = from[Transpose ? col * Tile::rows + row : i];
  }
}

template <class Tile>
__device__ void dump(typename Tile::Element* to, const Tile& tile) {
#pragma unroll 1
  for (int i = threadIdx.x; i < Tile::rows * Tile::cols; i += blockDim.x) {
    to[i] = tile.at(i / Tile::cols, i % Tile::cols);
  }
}
