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

static void* allocate(size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  return memory;
}

static const float one = 1;
static const float zero = 0;

// With the algorithm that cuDNN times as fastest. Its default arithmetic allows TF32.
struct Convolution {
  cudnnHandle_t handle = nullptr;
  cudnnTensorDescriptor_t input = describe(BATCH, CHANNELS, HEIGHT, WIDTH);
  cudnnTensorDescriptor_t bias = describe(1, FILTERS, 1, 1);
  cudnnTensorDescriptor_t output = describe(BATCH, FILTERS, OUT_HEIGHT, OUT_WIDTH);
  cudnnFilterDescriptor_t filters = nullptr;
  cudnnConvolutionDescriptor_t geometry = nullptr;
  cudnnConvolutionFwdAlgoPerf_t fastest{};
  void* workspace = nullptr;

  Convolution() {
    check(cudnnCreate(&handle));
    check(cudnnCreateFilterDescriptor(&filters));
    check(cudnnSetFilter4dDescriptor(filters, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, FILTERS,
                                     CHANNELS, FILTER_SIZE, FILTER_SIZE));
    check(cudnnCreateConvolutionDescriptor(&geometry));
    check(cudnnSetConvolution2dDescriptor(geometry, PADDING, PADDING, STRIDE, STRIDE, 1, 1,
                                          CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    int found = 0;
    check(cudnnFindConvolutionForwardAlgorithm(handle, input, filters, geometry, output, 1, &found,
                                               &fastest));
    check(found == 1 ? fastest.status : CUDNN_STATUS_NOT_SUPPORTED);
    check(cudnnSetConvolutionMathType(geometry, fastest.mathType));
    workspace = allocate(fastest.memory);
  }

  void run(const Args& a, void* result, cudaStream_t stream) const {
    check(cudnnSetStream(handle, stream));
    check(cudnnConvolutionForward(handle, &one, input, a.x, filters, a.weight, geometry,
                                  fastest.algo, workspace, fastest.memory, &zero, output, result));
    check(cudnnAddTensor(handle, &one, bias, a.bias, &one, output, result));
  }
};

void baseline(Args a, cudaStream_t stream) {
  static const Convolution convolution;
  convolution.run(a, a.y, stream);
}
