// Keeps a tile of y in vector registers while it walks down a panel of w that stays in cache.
// knob LANES: 4, 8, 16  (floats in a vector)
// knob TILE_ROWS: 2, 3, 4, 6, 8
// knob TILE_VECTORS: 1, 2, 3, 4
// knob DEPTH: 64, 32, 128, 192, 384  (rows of w in a panel)
// knob PACK: 0, 1  (copy each panel, so that its rows are adjacent)
#include <cstring>

constexpr int TILE_COLS = TILE_VECTORS * LANES;
constexpr int PANEL_PITCH = PACK ? TILE_COLS : N;
static_assert(M % TILE_ROWS == 0 && N % TILE_COLS == 0 && K % DEPTH == 0);

using Vector = float __attribute__((vector_size(LANES * sizeof(float))));

static Vector load(const float* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

static void store(float* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

static void multiply_tile(const float* x, const float* panel, float* y, bool add_to_y) {
  Vector sum[TILE_ROWS][TILE_VECTORS] = {};
  for (int k = 0; k < DEPTH; ++k) {
#pragma GCC unroll 8
    for (int i = 0; i < TILE_ROWS; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < TILE_VECTORS; ++j)
        sum[i][j] += x[i * K + k] * load(panel + k * PANEL_PITCH + j * LANES);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < TILE_ROWS; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < TILE_VECTORS; ++j) {
      float* out = y + i * N + j * LANES;
      store(out, add_to_y ? load(out) + sum[i][j] : sum[i][j]);
    }
  }
}

void run(Args a) {
  alignas(64) float packed[DEPTH * TILE_COLS];
  for (int first = 0; first < K; first += DEPTH) {
    for (int col = 0; col < N; col += TILE_COLS) {
      const float* panel = a.w + first * N + col;
      if (PACK) {
        for (int k = 0; k < DEPTH; ++k)
          std::memcpy(packed + k * TILE_COLS, panel + k * N, TILE_COLS * sizeof(float));
        panel = packed;
      }
      for (int row = 0; row < M; row += TILE_ROWS) {
        multiply_tile(a.x + row * K + first, panel, a.y + row * N + col, first > 0);
      }
    }
  }
}
