// The contract as models use it. What NVRTC takes, nvcc must take as an export.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using gpu::Product;

const std::string kernel = "__global__ void k(Args a) { a.y[threadIdx.x] = a.x[threadIdx.x]; }\n";

std::string plan_of(const std::string& body = "LAUNCH(p, k, {.grid = 1, .block = 32}, a);") {
  return "__host__ __device__ void plan(Plan& p, Args a) {\n" + body + "\n}\n";
}

void check_both_ways(const std::string& source, Target target = Target::cuda) {
  must_compile(doubling(target), Product::kernel, {source});
  must_compile(doubling(target), Product::export_probe, {source});
}

Id hash_of(Target target, const std::string& source, const KnobValues& knobs = {}) {
  return must_compile(doubling(target), Product::kernel, {source, knobs}).code_hash;
}

TEST_CASE("the standard headers and their usual names work in a CUDA kernel") {
  if (skip_without_toolkit()) return;
  std::string includes;
  for (const char* header : {"cuda_runtime.h", "cuda.h", "cstdint", "stdint.h", "cmath", "math.h",
                             "cfloat", "float.h", "climits", "cassert", "algorithm", "limits",
                             "type_traits", "utility", "array", "bit", "tuple"}) {
    includes += fmt::format("#include <{}>\n", header);
  }
  const std::string source = R"(
template <class T> __device__ T lowest() {
  if constexpr (std::is_same_v<T, float>) return -INFINITY;
  return std::numeric_limits<T>::lowest();
}
constexpr float floor_value = -INFINITY;
__global__ void k(Args a, size_t count) {
  const std::uint32_t i = std::min<uint32_t>(threadIdx.x, 7);
  const int64_t j = std::min(int64_t{i}, int64_t{3}) + min(size_t{i}, count) + std::max(1, N);
  float x = fmaxf(a.x[j % N], lowest<float>()) + std::max(-FLT_MAX, floor_value);
  x += std::exp(x) + std::sqrt(x) + std::abs(x) + std::fma(x, x, x) + __expf(x) + rsqrtf(x);
  x += std::numeric_limits<float>::infinity() + float(M_PI) + CUDART_INF_F + std::clamp(x, 0.f, 1.f);
  assert(i < INT_MAX && std::bit_cast<int>(x) != 1);
  a.y[i] = std::isnan(x) || isinf(x) ? NAN : x;
}
)" + plan_of(R"(
const size_t count = size_t{N} * sizeof(float);
const int blocks = min(p.multiprocessors() * 2, max(1, N / 32));
const int threads = std::min(N, 256);
LAUNCH(p, k, {.grid = {blocks, count / 1000}, .block = threads, .shared = count}, a, count);
LAUNCH(p, k, {.grid = count, .block = dim3(32, 4)}, a, N);
dim3 grid(std::max(blocks, 2), 2), block(32);
LAUNCH(p, k, {grid, block}, a, (size_t)ceilf(N / 3.f));)");
  SECTION("included") {
    check_both_ways(includes + source);
  }
  SECTION("taken for granted") {
    check_both_ways(source);
  }
}

TEST_CASE("the toolkit's device headers work in a CUDA kernel") {
  if (skip_without_toolkit()) return;
  check_both_ways(R"(
#include <cuda_runtime.h>
#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/ptx>
#include <cstdint>
#include <limits>
#include <type_traits>
using namespace nvcuda;
namespace cg = cooperative_groups;
__global__ void k(Args a, const __grid_constant__ CUtensorMap map) {
  extern __shared__ __align__(128) float tile[];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  cg::this_cluster().sync();
  auto pipe = cuda::make_pipeline();
  pipe.producer_acquire();
  cuda::memcpy_async(tile, a.x, cuda::aligned_size_t<16>(16), pipe);
  pipe.producer_commit();
  pipe.consumer_wait();
  __pipeline_memcpy_async(tile + 4, a.x + 4, 16);
  if (threadIdx.x == 0) {
    const int32_t corner[2] = {0, 0};
    cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_cluster, cuda::ptx::space_global, tile, &map,
                                    corner, cuda::device::barrier_native_handle(barrier));
  }
  barrier.arrive_and_wait();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(left, __float2half(tile[0]));
  wmma::fill_fragment(right, __float2half(__bfloat162float(__float2bfloat16(tile[1]))));
  wmma::fill_fragment(sum, float(__nv_fp8_e4m3(tile[2])));
  wmma::mma_sync(sum, left, right, sum);
  cg::this_grid().sync();
  a.y[0] = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), sum.x[0], cg::plus<float>());
}
)" + plan_of(R"(
CUtensorMap map = p.tensor_map(a.x, {.size = {100, N / 100}, .box = {4, 2}});
LAUNCH(p, k, {.grid = 2, .block = 32, .shared = 1 << 16, .cluster = 2, .cooperative = true}, a, map);)"));
}

TEST_CASE("CUB works in a CUDA kernel") {
  if (skip_without_toolkit()) return;
  check_both_ways(R"(
#include <cub/block/block_reduce.cuh>
__global__ void k(Args a) {
  using Reduce = cub::BlockReduce<float, 32>;
  __shared__ Reduce::TempStorage storage;
  a.y[0] = Reduce(storage).Sum(a.x[threadIdx.x]);
}
)" + plan_of());
}

TEST_CASE("a knob works in #if, in #pragma unroll and as a template argument") {
  if (skip_without_toolkit()) return;
  const std::string source = R"(
// knob WIDE: 1, 0
// knob UNROLL: 4, 2
// knob THREADS: 64, 32
constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
template <int Threads, int Unroll>
__global__ void __launch_bounds__(THREADS) k(Args a) {
#pragma unroll UNROLL
  for (int i = threadIdx.x; i < a.x[0]; i += Threads) {
#if WIDE
    a.y[i] = 2 * a.x[i];
#else
    a.y[i] = 3 * a.x[i];
#endif
  }
}
)" + plan_of(R"(
LAUNCH(p, k<THREADS, UNROLL>, {.grid = ceil_div(N, THREADS), .block = THREADS}, a);
LAUNCH (p,
        k<(THREADS > 32 ? 64 : 32), 1>, {.grid = 1, .block = THREADS}, a);
LAUNCH(p, k<THREADS << 1, 1>, {.grid = 1, .block = THREADS}, a);)");
  check_both_ways(source);
  const Id plain = hash_of(Target::cuda, source);
  CHECK(hash_of(Target::cuda, source, {{"WIDE", 0}}) != plain);
  CHECK(hash_of(Target::cuda, source, {{"UNROLL", 2}}) != plain);
}

TEST_CASE("a knob in both #if and #pragma unroll works") {
  if (skip_without_toolkit()) return;
  check_both_ways(R"(
// knob UNROLL: 4, 2
__global__ void k(Args a) {
#if UNROLL > 1
#pragma unroll UNROLL
#endif
  for (int i = 0; i < a.x[0]; ++i) a.y[i] = a.x[i];
}
)" + plan_of());
}

TEST_CASE("a dim in #if does not disturb the headers that the kernel includes") {
  if (skip_without_toolkit()) return;
  check_both_ways("#include <mma.h>\n// knob T: 1, 2\n#if N > T\n" + kernel + "#endif\n" +
                  plan_of());
}

TEST_CASE("a kernel's overload of a built-in function hides nothing in its export") {
  check_both_ways(R"(
struct Pair { float first, second; };
Pair exp(Pair p) { return {float(exp(p.first)), float(exp(p.second))}; }
void run(Args a) { a.y[0] = exp(Pair{a.x[0], a.x[1]}).first; })",
                  Target::cpu);
  if (skip_without_toolkit()) return;
  check_both_ways(R"(
__device__ void atomicMax(float* place, float x) { atomicMax((int*)place, __float_as_int(x)); }
__device__ float2 fmaxf(float2 u, float2 v) { return {fmaxf(u.x, v.x), fmaxf(u.y, v.y)}; }
__device__ float2 make_float2(float x) { return make_float2(x, x); }
template <class T> constexpr T min(T u, T v, T w) { return u < v && u < w ? u : v < w ? v : w; }
__global__ void k(Args a) {
  atomicMax(a.y, fmaxf(make_float2(a.x[min(threadIdx.x, 3U)]), make_float2(a.x[min(1, 2, N)])).x);
}
)" + plan_of());
}

TEST_CASE("what only nvcc refuses is told with its fix") {
  if (skip_without_toolkit()) return;
  const auto [helper, fix] = GENERATE(table<std::string, std::string>({
      {"float max(float x) { return x; }", "must be __device__"},
      // Were it to hide CUDA's own, the export would cut floats to ints.
      {"__device__ int max(int u, int v = 0) { return u < v ? v : u; }", "CUDA already has"},
  }));
  const std::string source =
      helper + "__global__ void k(Args a) { a.y[0] = max(a.x[0]); }" + plan_of();
  const gpu::Compiled built = compile(doubling(Target::cuda), Product::export_probe, {source});
  CHECK_THAT(built.rejection.value_or(Judgement{}).feedback, Contains(fix));
}

TEST_CASE("a CPU kernel may use the standard library, knobs and small floats") {
  check_both_ways(R"(
#include <algorithm>
#include <memory>
// knob UNROLL: 4, 8
// knob STEPS: 2, 4
void run(Args a) {
  std::vector<float> copy(a.x, a.x + N);
#if UNROLL > 1
#pragma GCC unroll UNROLL
#endif
  for (int i = 0; i < N; ++i) a.y[i] = std::max(copy[i], -std::numeric_limits<float>::infinity());
#pragma GCC unroll STEPS
  for (int i = 0; i < N; ++i) a.y[i] += kevo::bf16(std::exp(a.x[i]));
#pragma omp simd
  for (int i = 0; i < N; ++i) a.y[i] += a.x[i];
})",
                  Target::cpu);
}

TEST_CASE("a mistake in a CUDA kernel is told with its fix") {
  if (skip_without_toolkit()) return;
  const auto [source, fix] = GENERATE(table<std::string, std::string>({
      {kernel, "Define `__host__ __device__ void plan"},
      {"struct Args { float* y; };\n" + kernel + plan_of(), "do not declare them again"},
      {"// knob T: 1, 2\nconstexpr int T = 1;\n" + kernel + plan_of(), "do not declare them again"},
      {"// knob N: 1, 2\n" + kernel + plan_of(), "rename the knob"},
      {"#include <cublas_v3.h>\n" + kernel + plan_of(), "Only the toolchain's own headers"},
      {kernel + plan_of("LAUNCH(p, k, {.block = 32, .grid = 1}, a);"), "Options keep this order"},
      {kernel + plan_of("LAUNCH(p, k, {.grid = 1}, a, 2);"), "exactly the kernel's parameters"},
      {kernel + plan_of("LAUNCH(p, k, {.grid = 1}, a.x);"), "exactly the kernel's parameters"},
      {"template <int T>" + kernel + plan_of(), "with all its template arguments"},
      {kernel + plan_of("k<<<1, 32>>>(a);"), "not with <<<>>>"},
      {kernel + plan_of("cudaMemset(a.y, 0, 4);"), "There is no host API"},
      {"__global__ void k(Args a) { __shared__ volatile float s[80000]; a.y[0] = s[N]; }" +
           plan_of(),
       "Static shared memory ends at 48 KB"},
      {"\n\nint broken = ;\n" + kernel + plan_of(), "kernel.cu(3)"},
  }));
  CHECK_THAT(compile_error(doubling(Target::cuda), source), Contains(fix));
}

TEST_CASE("a kernel may not hide code from its reader") {
  const auto judged = [](const std::string& line) {
    return compile(doubling(Target::cpu), Product::kernel,
                   {"void run(Args a) {\n" + line + "\n}\n"})
        .rejection;
  };
  CHECK_FALSE(judged("a.y[0] = 1;  // 2 \xc3\x97 3\r"));
  const Judgement judgement =
      judged(GENERATE("// note\ra.y[0] = 1;", "/* \x1b]0; */ a.y[0] = 1; /* \a */",
                      "/* \xe2\x80\xae */ a.y[0] = 1; /* \xe2\x80\xac */"))
          .value_or(Judgement{});
  CHECK(name_of(judgement.verdict) == "forbidden");
  CHECK_THAT(judgement.feedback, Contains("line 2 has a control character"));
}

TEST_CASE("a CUDA kernel may not print or allocate") {
  if (skip_without_toolkit()) return;
  const std::string call = GENERATE("printf(\"%f\", a.x[0])", "*(void**)a.y = malloc(4)");
  const std::string source = "__global__ void k(Args a) { " + call + "; }" + plan_of();
  const Judgement judgement =
      compile(doubling(Target::cuda), Product::kernel, {source}).rejection.value_or(Judgement{});
  CHECK(name_of(judgement.verdict) == "forbidden");
  CHECK_THAT(judgement.feedback, Contains("calls printf") || Contains("calls malloc"));
}

TEST_CASE("a deterministic problem refuses atomic sums of floats, and not of integers") {
  if (skip_without_toolkit()) return;
  Problem problem = doubling(Target::cuda);
  problem.rules.deterministic = true;
  const auto adding = [](const std::string& call) {
    return "__global__ void k(Args a) { " + call + "; }" + plan_of();
  };
  CHECK_THAT(compile(problem, Product::kernel, {adding("atomicAdd(a.y, a.x[0])")})
                 .rejection.value_or(Judgement{})
                 .feedback,
             Contains("adds floats with atomics"));
  must_compile(problem, Product::kernel, {adding("atomicAdd((int*)a.y, 1)")});
}

TEST_CASE("a kernel may use the library's namespace, and not open it") {
  if (skip_without_toolkit()) return;
  const Problem problem = doubling(Target::cuda);
  const auto with = [](const std::string& line) -> Candidate {
    return {"#include <kevo/basics.cuh>\n" + line + "\n__global__ void k(Args a) {}" + plan_of()};
  };
  for (const char* opening : {"namespace kevo {}", "namespace\n  kevo::detail { }"}) {
    CHECK_THAT(
        compile(problem, Product::kernel, with(opening)).rejection.value_or(Judgement{}).feedback,
        Contains("opens the namespace kevo"));
  }
  must_compile(problem, Product::kernel, with("using namespace kevo;  // not namespace kevo {"));
}

TEST_CASE("a mistake in a CPU kernel is told with its fix") {
  const Problem problem = doubling(Target::cpu);
  CHECK_THAT(compile_error(problem, "void go(Args a) {}"), Contains("Define `void run(Args a)`"));
  CHECK_THAT(compile_error(problem, "constexpr int N = 4;\nvoid run(Args a) {}"),
             Contains("kernel.cpp:1") && Contains("do not declare them again"));
}

TEST_CASE("the code hash ignores comments and unused knobs, and nothing else") {
  const Target target = GENERATE(Target::cpu, Target::cuda);
  if (target == Target::cuda && skip_without_toolkit()) return;
  const std::string source = target == Target::cpu
                                 ? "// knob USED: 32, 64\nvoid run(Args a) { a.y[0] = USED; }"
                                 : "// knob USED: 32, 64\nnamespace { static " + kernel + "}" +
                                       plan_of("LAUNCH(p, k, {.block = USED}, a);");
  const Id plain = hash_of(target, source);
  CHECK(hash_of(target, "// Much faster.\n\n" + source) == plain);
  CHECK(hash_of(target, "// knob IDLE: 1, 2\n" + source) == plain);
  CHECK(hash_of(target, "// knob IDLE: 1, 2\n" + source, {{"IDLE", 2}}) == plain);
  CHECK(hash_of(target, source, {{"USED", 64}}) != plain);
}

}  // namespace
}  // namespace kevo::test
