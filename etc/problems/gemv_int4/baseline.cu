#include "gemv.h"

void baseline(Args a, cudaStream_t stream) {
  const QuantizedMatrix matrix{a.weights, a.scales, a.zeros, ROWS, COLS, GROUP};
  launch_gemv(matrix, a.x, a.y, stream);
}
