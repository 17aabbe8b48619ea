#pragma once

#include <cuda_runtime.h>

// The interior's size in cells; x varies fastest.
struct Grid {
  int nx;
  int ny;
  int nz;
};

// `u` is [nz + 2, ny + 2, nx + 2] and `conductivity` is [ny + 2, nx + 2], both with their halos
// filled. `u_next` is [nz, ny, nx].
void launch_diffusion_step(Grid grid, const double* u, const double* conductivity, double dt,
                           double* u_next, cudaStream_t stream);
