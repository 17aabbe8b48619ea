#include "diffusion.h"

namespace {

constexpr int BLOCK_X = 32;
constexpr int BLOCK_Y = 8;
constexpr int LEVELS = 16;

// Each thread walks up LEVELS cells of one column. A side face conducts as the mean of its cells.
__global__ void diffusion_step(Grid grid, const double* __restrict__ u,
                               const double* __restrict__ conductivity, double dt,
                               double* __restrict__ u_next) {
  const int x = blockIdx.x * BLOCK_X + threadIdx.x;
  const int y = blockIdx.y * BLOCK_Y + threadIdx.y;
  if (x >= grid.nx || y >= grid.ny) return;
  const int row = grid.nx + 2;
  const size_t level = static_cast<size_t>(row) * (grid.ny + 2);
  const int column = (y + 1) * row + x + 1;

  const double own = conductivity[column];
  const double west = 0.5 * (own + conductivity[column - 1]);
  const double east = 0.5 * (own + conductivity[column + 1]);
  const double south = 0.5 * (own + conductivity[column - row]);
  const double north = 0.5 * (own + conductivity[column + row]);

  const int first = blockIdx.z * LEVELS;
  const int end = min(first + LEVELS, grid.nz);
  const double* cell = u + (first + 1) * level + column;
  double below = *(cell - level);
  double centre = *cell;
  for (int z = first; z < end; ++z, cell += level) {
    const double above = cell[level];
    const double flux = west * (cell[-1] - centre) + east * (cell[1] - centre) +
                        south * (cell[-row] - centre) + north * (cell[row] - centre) +
                        own * ((below - centre) + (above - centre));
    u_next[(static_cast<size_t>(z) * grid.ny + y) * grid.nx + x] = centre + dt * flux;
    below = centre;
    centre = above;
  }
}

int blocks_for(int cells, int block) {
  return (cells + block - 1) / block;
}

}  // namespace

void launch_diffusion_step(Grid grid, const double* u, const double* conductivity, double dt,
                           double* u_next, cudaStream_t stream) {
  const dim3 blocks(blocks_for(grid.nx, BLOCK_X), blocks_for(grid.ny, BLOCK_Y),
                    blocks_for(grid.nz, LEVELS));
  diffusion_step<<<blocks, dim3(BLOCK_X, BLOCK_Y), 0, stream>>>(grid, u, conductivity, dt, u_next);
}
