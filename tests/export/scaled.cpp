#include "tests/export/scaled.hpp"

#include <fmt/format.h>

#include "evo/problem/parse_problem.hpp"
#include "tests/export/project.hpp"

namespace kevo::test {
namespace {

constexpr const char* settings = R"(name = "scaled"
dims = { ROWS = { min = 2, max = 64, multiple_of = 2 }, COLS = 8 }
inputs = [{ name = "x", type = "f32", shape = ["ROWS", "COLS"], strides = ["2 * COLS", 1], align = 8 },
          { name = "w", type = "f32", shape = ["COLS"], constant = true }]
outputs = [{ name = "y", type = "f32", shape = ["ROWS", "COLS"] }]
cases = [{ dims = { ROWS = 4 } }, { dims = { ROWS = 64 } }]
)";

constexpr const char* cpu_reference = R"(
void run(Args a) {
  for (int i = 0; i < a.ROWS * COLS; ++i) a.y[i] = a.x[i + i / COLS * COLS] * a.w[i % COLS];
})";

constexpr const char* cuda_reference = R"(
__global__ void scale(Args a) {
  for (int i = 0; i < a.ROWS * COLS; ++i) a.y[i] = a.x[i + i / COLS * COLS] * a.w[i % COLS];
}
__host__ __device__ void plan(Plan& p, Args a) { LAUNCH(p, scale, {.grid = 1, .block = 1}, a); })";

constexpr const char* cpu_kernel = R"(
constexpr size_t PREPARED_BYTES = (COLS + 1) * sizeof(float);
void prepare(Args a) {
  for (int c = 0; c < COLS; ++c) static_cast<float*>(a.prepared)[c] = FACTOR * a.w[c];
}
void run(Args a) {
  const auto* w = static_cast<const float*>(a.prepared);
  for (int i = 0; i < a.ROWS * COLS; ++i) a.y[i] = a.x[i + i / COLS * COLS] * w[i % COLS];
})";

constexpr const char* cuda_kernel = R"(
constexpr size_t PREPARED_BYTES = (COLS + 1) * sizeof(float);
__global__ void pack(Args a) { static_cast<float*>(a.prepared)[threadIdx.x] = FACTOR * a.w[threadIdx.x]; }
__global__ void scale(Args a) {
  const auto* w = static_cast<const float*>(a.prepared);
  for (int i = blockIdx.x; i < a.ROWS * COLS; i += FACTOR) a.y[i] = a.x[i + i / COLS * COLS] * w[i % COLS];
}
__host__ __device__ void prepare(Plan& p, Args a) { LAUNCH(p, pack, {.grid = FACTOR, .block = COLS}, a); }
__host__ __device__ void plan(Plan& p, Args a) {
  p.workspace<float>(FACTOR);
  LAUNCH(p, scale, {.grid = FACTOR, .block = 1}, a);
})";

}  // namespace

Problem scaled(Target target) {
  const bool cuda = target == Target::cuda;
  return parse_problem(
      {{"problem.toml", fmt::format("target = \"{}\"\n{}", name_of(target), settings)},
       {cuda ? "reference.cu" : "reference.cpp", cuda ? cuda_reference : cpu_reference}},
      "test");
}

Champion scaled_by(Target target, int factor) {
  const bool cuda = target == Target::cuda;
  return champion_of(fmt::format("#define FACTOR {}{}", factor, cuda ? cuda_kernel : cpu_kernel),
                     cuda ? "sm_90a" : "native");
}

ExportExtras scaled_extras(Target target) {
  return {
      .case_champions = {scaled_by(target, 100), std::nullopt},
      .fallback = Kernel{.candidate = {scaled(target).reference()}, .origin = Origin::reference}};
}

}  // namespace kevo::test
