#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

// residual += x, then x = rmsnorm(residual) * weight. `hidden` and `x_stride` are multiples of 8,
// and the pointers are aligned to 16 bytes.
void launch_add_rmsnorm(__nv_bfloat16* x, int x_stride, __nv_bfloat16* residual,
                        const __nv_bfloat16* weight, float epsilon, int tokens, int hidden,
                        cudaStream_t stream);
