// What the compilers learn of a kernel, and how they build a baseline.
#include <catch2/catch.hpp>

#include "daemon/judging/evaluator.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using gpu::Product;

bool is_reentrant(const std::string& globals, const std::string& factor) {
  const std::string source = globals + "\nvoid run(Args a) { a.y[0] = a.x[0] * (" + factor + "); }";
  return must_compile(doubling(Target::cpu), Product::kernel, {source}).binary.resources.reentrant;
}

TEST_CASE("a CPU kernel is reentrant unless it has a variable that threads share") {
  CHECK(is_reentrant(R"(#include <iostream>
constexpr const char* names[] = {"a", "b", "c"};
float own(int n) { thread_local std::vector<float> v(n); return ++v[0] + *names[n]; })",
                     "own(a.x[1])"));
  CHECK_FALSE(is_reentrant("static float zeroed;", "++zeroed"));
  CHECK_FALSE(is_reentrant("float set = 1;", "++set"));
  CHECK_FALSE(is_reentrant("template <int> float f() { static float v; return ++v; }", "f<1>()"));
}

std::string cuda_kernel_with(const std::string& globals, const std::string& body) {
  return globals + "\n__global__ void k(Args a) { const int i = threadIdx.x; " + body +
         " }\n__host__ __device__ void plan(Plan& p, Args a) { LAUNCH(p, k, {.grid = 1, .block = "
         "32}, a); }";
}

TEST_CASE("a CUDA kernel may read a global variable, and not write to one") {
  if (skip_without_toolkit()) return;
  const Problem problem = doubling(Target::cuda);
  must_compile(
      problem, Product::kernel,
      {cuda_kernel_with("__device__ float zeros[32], table[2] = {1, 2};",
                        "a.y[i] = *(i < 9 ? a.x + i : zeros + i) * table[i & 1] * sinf(a.x[0]);")});
  for (const auto* body : {"scratch[i] = a.x[i];", "a.y[i] = atomicAdd(scratch + 3, 1.0f);",
                           "static float local; a.y[i] = local += 1;"}) {
    const auto built = compile(problem, Product::kernel,
                               {cuda_kernel_with("__device__ float scratch[32] = {1};", body)});
    CHECK_THAT(built.rejection.value_or(Judgement{}).reason,
               Contains("writes to the global variable"));
  }
}

TEST_CASE("an include has the macros and conditions that stand before it") {
  const Target target = GENERATE(Target::cpu, Target::cuda);
  if (target == Target::cuda && skip_without_toolkit()) return;
  const Problem problem = doubling(target);
  const std::string configured = target == Target::cpu ? R"(
#define _GLIBCXX_USE_DEPRECATED 0
#define NDEBUG
#include <assert.h>
#define HEADER <bitset>
#include HEADER
static_assert(sizeof(std::bitset<8>) > 0);
)"
                                                       : R"(
#define __CUDA_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF_CONVERSIONS__
#include <cuda_fp16.h>
template <class T> constexpr bool adds = requires(T x) { x + x; };
static_assert(!adds<__half>);
)";
  const std::string source = configured + R"(// knob WIDE: 0, 1
#ifndef ONCE
#define ONCE "/*"
constexpr int kept = 1;
#endif
/*
#include <limits>
#include <array> */
#if WIDE && \
    N > 5
#include <array>
#include <tuple>
#endif
static_assert(kept == 1);
)" + problem.reference();
  must_compile(problem, Product::kernel, {source + "\nnamespace std { int array, tuple_cat; }"});
  const Candidate wide{source + "\nstatic_assert(sizeof(std::array<int, 2>) == 8);", {{"WIDE", 1}}};
  must_compile(problem, target == Target::cpu ? Product::export_probe : Product::kernel, wide);
}

TEST_CASE("what ptxas says of a kernel that compiles is kept") {
  if (skip_without_toolkit()) return;
  const std::string body = R"(float d[4] = {};
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(*reinterpret_cast<const uint64_t*>(a.x)));
  a.y[i] = d[0];)";
  CHECK_THAT(must_compile(doubling(Target::cuda), Product::kernel, {cuda_kernel_with("", body)})
                 .binary.resources.compiler_notes,
             Contains("warpgroup"));
}

Validation validate_baseline(const BaselineSettings& settings, const Files& files) {
  Problem problem = doubling(Target::cpu);
  problem.baseline = settings;
  problem.files.insert(files.begin(), files.end());
  return Evaluator(Target::cpu, {.compile_seconds = 600, .run_seconds = 120}, bin_dir())
      .validate(problem);
}

TEST_CASE("a baseline's C is compiled as C, and its name says that OpenMP had one core") {
  const Files files{
      {"baseline.cpp", R"(extern "C" void twice(const float*, float*, int);
void baseline(Args a) { twice(a.x, a.y, N); })"},
      {"twice.c", R"(void twice(const float* restrict old, float* restrict new, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) new[i] = 2 * old[i];
})"}};
  CHECK(validate_baseline({.name = "ours", .sources = {"twice.c"}}, files).baseline == "ours");
  CHECK(validate_baseline({.name = "ours", .sources = {"twice.c"}, .flags = {"-fopenmp"}}, files)
            .baseline == "ours on one core");
}

TEST_CASE("an optional baseline is left out only if what it needs is not installed") {
  const std::string idle = "void baseline(Args) {}";
  for (const Validation& validation :
       {validate_baseline({.optional = true}, {{"baseline.cpp", "#include <absent.h>\n" + idle}}),
        validate_baseline({.libraries = {"absent"}, .optional = true}, {{"baseline.cpp", idle}})}) {
    CHECK(validation.baseline == plain_reference_name);
    CHECK_THAT(validation.warnings.back(), Contains("absent"));
  }
  CHECK_THROWS_WITH(validate_baseline({.optional = true},
                                      {{"baseline.cpp", "void baseline(Args) { renamed(); }"}}),
                    Contains("does not compile") && Contains("renamed"));
}

}  // namespace
}  // namespace kevo::test
