#include "rmsnorm.h"

void baseline(Args a, cudaStream_t stream) {
  launch_add_rmsnorm(a.x, X_STRIDE, a.residual, a.weight, a.epsilon, a.TOKENS, HIDDEN, stream);
}
