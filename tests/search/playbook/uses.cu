// Follows the playbook's snippets and calls each helper, because PTX is checked only where it is
// used.
__global__ void use_ampere(float4* data, unsigned* counter) {
  __shared__ __align__(128) float scratch[1024];
  const auto add = [](float a, float b) { return a + b; };
  float4 v = load_once(data + threadIdx.x);
  v.x = fast_exp2(block_reduce(v.x, add, 0, scratch)) * fp16_scale(v.y);
  grid_barrier(counter, 1);
  copy16(smem_address(scratch) + swizzled(threadIdx.x, 1), data, v.x > 0);
  copy_commit();
  copy_wait<0>();
  unsigned a[4];
  unsigned b[4];
  float d[4] = {};
  load_matrices<false>(a, smem_address(scratch));
  load_matrices<true>(b, smem_address(scratch));
  mma_f16(d, a, b[0], b[1]);
  mma_tf32(d, a, to_tf32(v.x), b[3]);
  data[threadIdx.x] = {d[0], d[1], d[2], d[3]};
}

#if __CUDA_ARCH__ >= 900
__global__ void use_hopper(const __grid_constant__ CUtensorMap map, float* data) {
  __shared__ __align__(128) float scratch[1024];
  const unsigned tile = smem_address(scratch);
  allow_next_launch();
  wait_for_previous_launch();
  cluster_arrive();
  cluster_wait();
  *data = *in_block(scratch, 1);
  bulk_load(tile, data, 16, tile + 16);
  bulk_store(data, tile, 16);
  tma_multicast(tile, &map, 0, 0, tile + 16, 3);
  tma_store(&map, 0, 0, tile);
  store_commit();
  store_wait<0>();
  mbar_arrive_in(tile, 1);
  named_arrive(1, 64);
  named_sync(2, 64);
  cluster_sync();
}

template <int Width, bool FromRegisters>
__global__ void __launch_bounds__(384, 1)
    use_wgmma(const __grid_constant__ CUtensorMap map, float* data, int steps) {
  extern __shared__ __align__(128) unsigned char smem[];
  const unsigned tile = (smem_address(smem) + 1023) & ~1023U;
  const unsigned full = tile + 65536;
  const unsigned empty = full + 8;
  if (threadIdx.x == 0) {
    mbar_init(full, 1);
    mbar_init(empty, 8);
    fence_async();
  }
  __syncthreads();
  if (threadIdx.x < 128) {
    shrink_registers<40>();
    for (int n = 0; threadIdx.x == 0 && n < steps; ++n) {
      mbar_wait(empty, (n & 1) ^ 1);
      mbar_expect(full, 32768);
      tma_load(tile, &map, 64 * n, 0, full);
    }
  } else {
    grow_registers<232>();
    float d[Width / 2] = {};
    const unsigned a[4] = {pack_halves(data[0], data[1]), 0, 0, 0};
    for (int n = 0; n < steps; ++n) {
      mbar_wait(full, n & 1);
      pin(d);
      wgmma_fence();
#pragma unroll
      for (int s = 0; s < 4; ++s) {
        if constexpr (FromRegisters) {
          wgmma<1>(d, a, descriptor(tile + 2048 * s, 64 * 128, 1024), n > 0 || s > 0);
        } else {
          const uint64_t both = descriptor(tile + 32 * s, 16, 1024);
          wgmma<0>(d, both, both, n > 0 || s > 0);
        }
      }
      wgmma_commit();
      wgmma_wait<0>();
      pin(d);
      if (threadIdx.x % 32 == 0) mbar_arrive(empty);
    }
#pragma unroll
    for (int i = 0; i < Width / 2; ++i) data[i * 384 + threadIdx.x] = d[i];
  }
}
template __global__ void use_wgmma<64, false>(const __grid_constant__ CUtensorMap, float*, int);
template __global__ void use_wgmma<128, false>(const __grid_constant__ CUtensorMap, float*, int);
template __global__ void use_wgmma<256, false>(const __grid_constant__ CUtensorMap, float*, int);
template __global__ void use_wgmma<64, true>(const __grid_constant__ CUtensorMap, float*, int);
template __global__ void use_wgmma<128, true>(const __grid_constant__ CUtensorMap, float*, int);
#endif
