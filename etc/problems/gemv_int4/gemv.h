#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>

// An element is (its 4-bit weight - its group's zero point) * its group's scale.
struct QuantizedMatrix {
  const uint8_t* weights;  // [rows, cols / 2]; the even column is in the low four bits
  const __half* scales;    // [rows, cols / group]
  const uint8_t* zeros;    // [rows, cols / group]
  int rows;
  int cols;
  int group;  // a multiple of 32 that divides cols
};

// y = matrix * x
void launch_gemv(const QuantizedMatrix& matrix, const __half* x, __half* y, cudaStream_t stream);
