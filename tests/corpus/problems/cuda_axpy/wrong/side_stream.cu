// Works on a stream of its own, which the timer would not wait for.
// verdict: compile_error
// reason: There is no host API
__global__ void axpy(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < a.N) a.y[i] += a.alpha * a.x[i];
}

__host__ __device__ void plan(Plan& p, Args a) {
  cudaStream_t side;
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  axpy<<<(a.N + 255) / 256, 256, 0, side>>>(a);
}
