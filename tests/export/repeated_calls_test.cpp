// Kernels that are right in a fresh process, and what becomes of them in a lasting one.
#include <catch2/catch.hpp>

#include "daemon/judging/evaluator.hpp"
#include "tests/export/project.hpp"
#include "tests/export/scaled.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

Evaluator patient_evaluator(Target target) {
  return {target, {.compile_seconds = 600, .run_seconds = 120}, bin_dir()};
}

/// The confirmation of a kernel for `doubling` that first does `statements`.
Confirmation confirm_doubling(const std::string& globals, const std::string& statements) {
  const std::string source = globals + "\nvoid run(Args a) {\n  float factor = 2;\n" + statements +
                             "\n  for (int i = 0; i < N; ++i) a.y[i] = factor * a.x[i];\n}";
  return patient_evaluator(Target::cpu).confirm(doubling(Target::cpu), {source}, std::nullopt);
}

void check_refused(const Confirmation& confirmation, Verdict verdict, const std::string& cause) {
  CHECK(name_of(confirmation.judgement.verdict) == name_of(verdict));
  CHECK_THAT(confirmation.judgement.reason, Contains("called many times") && Contains(cause));
}

void check_passed(const Confirmation& confirmation) {
  INFO(confirmation.judgement.reason);
  REQUIRE(confirmation.judgement.verdict == Verdict::ok);
  const auto check = std::ranges::find(confirmation.checks, "threads", &Check::name);
  REQUIRE(check != confirmation.checks.end());
  INFO(check->detail);
  CHECK(check->outcome == CheckOutcome::passed);
}

TEST_CASE("one wrong call among many right ones fails the confirmation") {
  check_refused(confirm_doubling("thread_local int calls;", "if (++calls == 7) factor = 3;"),
                Verdict::wrong, "keeps state");
}

TEST_CASE("a kernel that loses memory fails the confirmation") {
  const std::string leak = GENERATE("void* volatile lost = std::malloc(8);",
                                    "*static_cast<volatile char*>(mmap(0, 1, 3, 34, -1, 0)) = 1;");
  check_refused(confirm_doubling("#include <cstdlib>\n#include <sys/mman.h>", leak),
                Verdict::forbidden, "memory keeps growing");
}

TEST_CASE("an export that sets the floating-point mode as it loads fails the confirmation") {
  check_refused(confirm_doubling("#include <cfenv>\nint set = std::fesetround(FE_UPWARD);", ""),
                Verdict::forbidden, "floating-point mode");
}

TEST_CASE("scratch memory may be static, thread-local or freed") {
  const Confirmation confirmation = confirm_doubling("#include <cfenv>", R"(
  static volatile float shared;
  thread_local std::vector<float> own(N);
  std::fesetround(FE_DOWNWARD);
  shared = own[0] = a.x[0];
  const std::vector<float> freed(50 * N, +shared);
  if (std::memcmp(&freed.back(), a.x, 4) != 0 || (shared != own[0] && own[0] == own[0])) factor = 0;)");
  check_passed(confirmation);
  CHECK_FALSE(confirmation.judgement.measurement->resources.reentrant);
}

TEST_CASE("a buffer that keeps the size of the first call fails the confirmation") {
  const Candidate kernel{R"(
void run(Args a) {
  thread_local std::vector<float> sums(a.N);
  for (size_t i = 0; i < sums.size() && i < a.N; ++i) a.y[i] = sums[i] = a.y[i] + a.alpha * a.x[i];
})"};
  check_refused(
      patient_evaluator(Target::cpu).confirm(axpy(Target::cpu, "f32"), kernel, std::nullopt),
      Verdict::wrong, "N=4096");
}

TEST_CASE("the check fails an export that remembers a constant by its address") {
  const Problem problem = scaled(Target::cpu);
  const Champion champion = champion_of(R"(
void run(Args a) {
  thread_local const float* known;
  thread_local float w[COLS];
  if (known != a.w) std::memcpy(w, known = a.w, sizeof w);
  for (int i = 0; i < a.ROWS * COLS; ++i) a.y[i] = a.x[i + i / COLS * COLS] * w[i % COLS];
})",
                                        "native");
  check_refused(
      patient_evaluator(Target::cpu).check_export(problem, export_files(problem, champion)),
      Verdict::wrong, "expected");
}

TEST_CASE("two streams run a kernel that prepares, and catch one that shares a variable", "[gpu]") {
  if (gpu_architecture().empty()) return;
  Evaluator evaluator = patient_evaluator(Target::cuda);
  check_passed(evaluator.confirm(scaled(Target::cuda), scaled_by(Target::cuda, 1).kernel.candidate,
                                 std::nullopt));

  // The compiler does not follow an address through memory, so only running this shows its fault.
  const Candidate sharing{R"(
__device__ float scratch[N];
__device__ float* volatile address = scratch;
__global__ void twice(Args a) {
  volatile float* hidden = address;
  hidden[threadIdx.x] = 2 * a.x[threadIdx.x];
  for (const long long start = clock64(); clock64() < start + 100000;) {}
  a.y[threadIdx.x] = hidden[threadIdx.x];
}
__host__ __device__ void plan(Plan& p, Args a) { LAUNCH(p, twice, {.grid = 1, .block = N}, a); })"};
  check_refused(evaluator.confirm(doubling(Target::cuda), sharing, std::nullopt), Verdict::wrong,
                "expected");
}

}  // namespace
}  // namespace kevo::test
