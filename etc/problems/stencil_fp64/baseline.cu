#include "diffusion.h"

void baseline(Args a, cudaStream_t stream) {
  launch_diffusion_step({NX, NY, NZ}, a.u, a.conductivity, a.dt, a.u_next, stream);
}
