#include "daemon/bench/bench_program.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/real_kernels.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench crowns [--seeds N] [--json]

Runs confirmation's timing step N times on the GPU for a memory-bound kernel against itself, and N
times against a champion that does 2% more of the same work, and counts the crowns.
)";

constexpr const char* problem_file = R"(
name = "doubling"
description = "Doubles each element."
target = "cuda"
precision = "fp32"
dims = { N = 67108864 }
inputs = [{ name = "x", type = "f32", shape = ["N"] }]
outputs = [{ name = "y", type = "f32", shape = ["N"] }]
)";

constexpr const char* reference = R"(
__global__ void doubling(Args a) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  a.y[i] = 2.0 * a.x[i];
}
__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, doubling, {.grid = N / 256, .block = 256}, a);
})";

// The extra blocks redo the first ones' work, which by then has long left L2.
constexpr const char* kernel = R"(
// knob EXTRA_PERCENT: 0, 2
constexpr int BLOCKS = N / 1024;
__global__ void doubling(Args a) {
  const int i = blockIdx.x % BLOCKS * 256 + threadIdx.x;
  const float4 v = reinterpret_cast<const float4*>(a.x)[i];
  reinterpret_cast<float4*>(a.y)[i] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
}
__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, doubling, {.grid = BLOCKS + BLOCKS * EXTRA_PERCENT / 100, .block = 256}, a);
})";

Json trials(Evaluator& evaluator, const Problem& problem, int extra_percent, int count) {
  const Build challenger = evaluator.compile(problem, {kernel});
  const Build champion = evaluator.compile(problem, {kernel, {{"EXTRA_PERCENT", extra_percent}}});
  if (champion.rejection) throw Error(champion.rejection->reason);
  int crowns = 0;
  std::vector<double> gains;
  std::vector<double> pairs;
  for (int i = 0; i < count; ++i) {
    const Confirmation race = evaluator.race(problem, challenger, champion);
    crowns += race.crowned ? 1 : 0;
    gains.push_back(race.gain->value);
    pairs.push_back(race.pairs);
  }
  return {{"extra_percent", extra_percent},
          {"trials", count},
          {"crowns", crowns},
          {"median_gain", quantile(gains, 0.5)},
          {"min_gain", quantile(gains, 0)},
          {"max_gain", quantile(gains, 1)},
          {"median_pairs", quantile(pairs, 0.5)}};
}

void run(const Options& options) {
  const Problem problem =
      parse_problem({{"problem.toml", problem_file}, {"reference.cu", reference}}, "doubling");
  Evaluator evaluator = evaluator_for(problem);
  const std::string device = evaluator.environment().device;
  const Json races = Json::array(
      {trials(evaluator, problem, 0, options.seeds), trials(evaluator, problem, 2, options.seeds)});
  if (options.json) return fmt::print("{}\n", to_text({{"device", device}, {"races", races}}, 2));
  fmt::print("{}\n", device);
  for (const Json& row : races) {
    fmt::print(
        "{}% more work: {} crowns in {}; gain {:.4f} ({:.4f} to {:.4f}), median {:g} pairs\n",
        row["extra_percent"].get<int>(), row["crowns"].get<int>(), options.seeds,
        row["median_gain"].get<double>(), row["min_gain"].get<double>(),
        row["max_gain"].get<double>(), row["median_pairs"].get<double>());
  }
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, false, kevo::bench::run);
}
