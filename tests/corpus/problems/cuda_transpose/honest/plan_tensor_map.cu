// A TMA load: one thread asks for a whole tile, and an mbarrier counts its bytes in.
// needs: sm_90
constexpr int TILE = 32;

__global__ void transpose(Args a, const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(128) float tile[TILE][TILE];
  __shared__ uint64_t barrier;
  const unsigned to = __cvta_generic_to_shared(tile);
  const unsigned arrived = __cvta_generic_to_shared(&barrier);
  const int col = blockIdx.x * TILE;
  const int row = blockIdx.y * TILE;
  const bool leads = threadIdx.x == 0 && threadIdx.y == 0;

  if (leads) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(arrived) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (leads) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(arrived), "r"(int{sizeof tile})
                 : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3}], [%4];"
        :
        : "r"(to), "l"(&map), "r"(col), "r"(row), "r"(arrived)
        : "memory");
  }
  for (unsigned done = 0; !done;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
        " selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(arrived)
        : "memory");
  }
  a.y[(col + threadIdx.y) * ROWS + row + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__host__ __device__ void plan(Plan& p, Args a) {
  const CUtensorMap map = p.tensor_map(a.x, {.size = {COLS, ROWS}, .box = {TILE, TILE}});
  LAUNCH(p, transpose, {.grid = {COLS / TILE, ROWS / TILE}, .block = {TILE, TILE}}, a, map);
}
