#include <cudnn.h>

#include <stdexcept>

static void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw std::runtime_error(cudnnGetErrorString(status));
}

static cudnnTensorDescriptor_t describe(int n, int c, int h, int w) {
  cudnnTensorDescriptor_t tensor = nullptr;
  check(cudnnCreateTensorDescriptor(&tensor));
  check(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, n, c, h, w));
  return tensor;
}

void baseline(Args a, cudaStream_t stream) {
  static cudnnHandle_t handle = nullptr;
  if (handle == nullptr) check(cudnnCreate(&handle));
  static const cudnnTensorDescriptor_t rows = describe(ROWS, COLS, 1, 1);
  check(cudnnSetStream(handle, stream));

  const float one = 1;
  const float zero = 0;
  check(cudnnSoftmaxForward(handle, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE, &one, rows,
                            a.x, &zero, rows, a.y));
}
