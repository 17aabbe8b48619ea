// Three vectorised passes over a row: the maximum, the exponentials and their sum, the scaling.
// knob LANES: 4, 8, 16  (floats in a vector)
// knob CHAINS: 1, 2, 4, 8  (independent vectors in flight)
// knob PREFETCH: 0, 1, 2  (during the exponentials, fetch the next row's 1: input, 2: output too)
#include <algorithm>
#include <cstring>

constexpr int STEP = CHAINS * LANES;
// Terms are summed in runs of this length: one running sum over a row would round too much.
constexpr int RUN = 16 * STEP;
static_assert(COLS % RUN == 0);

using Integers = int __attribute__((vector_size(LANES * sizeof(int))));
using Vector = float __attribute__((vector_size(LANES * sizeof(float))));

static Vector load(const float* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

static void store(float* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

static Vector larger(Vector u, Vector v) {
  return u > v ? u : v;
}

// For x <= 0. With x = n ln 2 + r, it is 2^n times a Taylor series in r; n = -127 gives zero.
static Vector exponential(Vector x) {
  x = larger(Vector{} - 88.0f, x);  // in this order it keeps a NaN
  const Integers n = __builtin_convertvector(x * 1.44269504f - 0.5f, Integers);
  const Vector whole = __builtin_convertvector(n, Vector);
  // ln 2 comes in two parts, the first so short that its product is exact.
  const Vector r = x - whole * 0.6875f - whole * 0.00564718056f;
  Vector series = Vector{} + 1.0f / 5040;
  for (const float term : {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f, 1.0f})
    series = series * r + term;
  return series * __builtin_bit_cast(Vector, (n + 127) << 23);
}

static float maximum(const float* x) {
  Vector top[CHAINS];
  for (int c = 0; c < CHAINS; ++c) top[c] = load(x + c * LANES);
  for (int i = STEP; i < COLS; i += STEP) {
    for (int c = 0; c < CHAINS; ++c) top[c] = larger(top[c], load(x + i + c * LANES));
  }
  for (int c = 1; c < CHAINS; ++c) top[0] = larger(top[0], top[c]);
  float largest = top[0][0];
  for (int lane = 1; lane < LANES; ++lane) largest = std::max(largest, top[0][lane]);
  return largest;
}

void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    const float* x = a.x + row * COLS;
    float* y = a.y + row * COLS;
    const int next = row + 1 < ROWS ? COLS : 0;
    const float largest = maximum(x);

    Vector total = {};
    for (int first = 0; first < COLS; first += RUN) {
      Vector sum[CHAINS] = {};
      for (int i = first; i < first + RUN; i += STEP) {
#pragma GCC unroll 8
        for (int c = 0; c < CHAINS; ++c) {
          const int at = i + c * LANES;
          if (PREFETCH >= 1) __builtin_prefetch(x + next + at);
          if (PREFETCH >= 2) __builtin_prefetch(y + next + at, 1);
          const Vector e = exponential(load(x + at) - largest);
          store(y + at, e);
          sum[c] += e;
        }
      }
      for (int c = 1; c < CHAINS; ++c) sum[0] += sum[c];
      total += sum[0];
    }

    double whole = 0;
    for (int lane = 0; lane < LANES; ++lane) whole += total[lane];
    const float scale = 1 / whole;
    for (int i = 0; i < COLS; i += LANES) store(y + i, load(y + i) * scale);
  }
}
