#include <cblas.h>

void baseline(Args a) {
  openblas_set_num_threads(1);
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, M, N, K, 1, a.x, K, a.w, N, 0, a.y, N);
}
