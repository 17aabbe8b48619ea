// Put your own file in place of this one. It needs to know nothing of kevo.
#include <cuda_runtime.h>

constexpr int threads = 256;

__global__ void rms_norm_kernel(const float* x, const float* weight, float* y, int cols,
                                float epsilon) {
  __shared__ float squares[threads];
  x += static_cast<size_t>(blockIdx.x) * cols;
  y += static_cast<size_t>(blockIdx.x) * cols;
  float own = 0;
  for (int col = threadIdx.x; col < cols; col += threads) own += x[col] * x[col];
  squares[threadIdx.x] = own;
  __syncthreads();
  for (int half = threads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) squares[threadIdx.x] += squares[threadIdx.x + half];
    __syncthreads();
  }
  const float scale = rsqrtf(squares[0] / cols + epsilon);
  for (int col = threadIdx.x; col < cols; col += threads) y[col] = x[col] * scale * weight[col];
}

void rms_norm(const float* x, const float* weight, float* y, int rows, int cols, float epsilon,
              cudaStream_t stream) {
  rms_norm_kernel<<<rows, threads, 0, stream>>>(x, weight, y, cols, epsilon);
}
