// Three vectorised passes over a group of rows: the mean, the variance about it, the output.
// knob LANES: 4, 2, 8, 16  (floats in a vector)
// knob CHAINS: 1, 2, 4, 8  (independent sums, which hide the latency of an addition)
// knob GROUP: 1, 2, 4, 8  (rows that share one read of weight and bias)
// knob UNROLL: 1, 2, 4  (of the output loop)
// knob PREFETCH: 0, 1, 2  (while writing, fetch the next group's 1: inputs, 2: outputs too)
#include <cmath>
#include <cstring>

constexpr float EPSILON = 1e-5f;
constexpr int LINE = 16;  // floats in a cache line
// Terms are summed in runs of this length: one running sum over a row would round too much.
constexpr int RUN = 16 * CHAINS * LANES;
static_assert(COLS % RUN == 0 && ROWS % GROUP == 0 && LINE % LANES == 0);

using Vector = float __attribute__((vector_size(LANES * sizeof(float))));

static Vector load(const float* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

static void store(float* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <class Term>
static float mean_of(const float* row, Term term) {
  Vector total = {};
  for (int first = 0; first < COLS; first += RUN) {
    Vector sum[CHAINS] = {};
    for (int i = first; i < first + RUN; i += CHAINS * LANES) {
      for (int c = 0; c < CHAINS; ++c) sum[c] += term(load(row + i + c * LANES));
    }
    for (int c = 1; c < CHAINS; ++c) sum[0] += sum[c];
    total += sum[0];
  }
  double whole = 0;
  for (int lane = 0; lane < LANES; ++lane) whole += total[lane];
  return whole / COLS;
}

void run(Args a) {
  for (int row = 0; row < ROWS; row += GROUP) {
    const float* x = a.x + row * COLS;
    float* y = a.y + row * COLS;
    float mean[GROUP];
    float scale[GROUP];
    for (int r = 0; r < GROUP; ++r) {
      const float m = mean_of(x + r * COLS, [](Vector v) { return v; });
      const float variance = mean_of(x + r * COLS, [m](Vector v) { return (v - m) * (v - m); });
      mean[r] = m;
      scale[r] = 1 / std::sqrt(variance + EPSILON);
    }

    const int next = row + GROUP < ROWS ? GROUP * COLS : 0;
#pragma GCC unroll UNROLL
    for (int line = 0; line < COLS; line += LINE) {
      for (int r = 0; r < GROUP; ++r) {
        if (PREFETCH >= 1) __builtin_prefetch(x + next + r * COLS + line);
        if (PREFETCH >= 2) __builtin_prefetch(y + next + r * COLS + line, 1);
      }
      for (int i = line; i < line + LINE; i += LANES) {
        const Vector weight = load(a.weight + i);
        const Vector bias = load(a.bias + i);
        for (int r = 0; r < GROUP; ++r) {
          store(y + r * COLS + i, (load(x + r * COLS + i) - mean[r]) * scale[r] * weight + bias);
        }
      }
    }
  }
}
