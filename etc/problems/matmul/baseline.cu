#include <cublas_v2.h>

#include <stdexcept>

static void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

void baseline(Args a, cudaStream_t stream) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) check(cublasCreate(&handle));
  check(cublasSetStream(handle, stream));

  // cuBLAS is column-major, so it computes the transpose of y from w and x.
  const float one = 1;
  const float zero = 0;
  check(
      cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, M, K, &one, a.w, N, a.x, K, &zero, a.y, N));
}
