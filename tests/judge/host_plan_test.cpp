// A CUDA export's plan, run as host code in the sandbox, against what the device would record.
#include <catch2/catch.hpp>
#include <cstring>
#include <set>

#include "gpu/cuda/export_check.hpp"
#include "gpu/cuda/kernel_names.hpp"
#include "gpu/sandbox/fault.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using gpu::Product;

constexpr Address x = 0x7000'0000'0000;
constexpr Address y = 0x7000'1000'0000;
constexpr Address workspace = 0x7000'2000'0000;

/// Writes a Recording as the plan would on a device of 132 multiprocessors.
class Script {
 public:
  explicit Script(const std::string& source)
      : tags_(gpu::tagged_kernels(
            must_compile(doubling(Target::cuda), Product::kernel, {source}).binary.image)),
        probe_(must_compile(doubling(Target::cuda), Product::export_probe, {source}).binary) {
    recording.args.assign(reinterpret_cast<const char*>(args.data()), sizeof args);
  }

  /// `kernel` is a piece of the kernel's symbol.
  template <class... Arguments>
  void launch(const std::string& kernel, long long grid, const Arguments&... arguments) {
    std::vector<std::string> matching;
    for (const auto& [tag, symbol] : tags_) {
      if (symbol.find(kernel) != std::string::npos) matching.push_back(tag);
    }
    INFO(kernel);
    REQUIRE(matching.size() == 1);
    recording.tags.push_back(matching.front());
    plan.steps[plan.step_count++] = {.kernel = 1,
                                     .launch = {{grid, 1, 1}, {128, 1, 1}, {1, 1, 1}},
                                     .first_argument = plan.argument_count,
                                     .argument_count = sizeof...(arguments)};
    (add_argument(&arguments, sizeof arguments), ...);
  }

  void zero(Address at, long long bytes) {
    recording.tags.emplace_back();
    plan.steps[plan.step_count++] = {.zero_at = at, .zero_bytes = bytes};
  }

  void check() const { gpu::check_same_plan(recording, prepared_bytes, probe_, patient_limits()); }

  std::array<Address, 2> args{x, y};
  gpu::Recording recording{{}, workspace, 132, false, std::make_unique<PlanRecord>()};
  PlanRecord& plan = *recording.plan;
  std::size_t prepared_bytes = 0;

 private:
  void add_argument(const void* value, int bytes) {
    std::memcpy(plan.data + plan.data_bytes, value, bytes);
    plan.arguments[plan.argument_count++] = {plan.data_bytes, bytes};
    plan.data_bytes += bytes;
  }

  std::map<std::string, std::string> tags_;
  Binary probe_;
};

TEST_CASE("an export's host plan is compared with the judged one, with no GPU") {
  if (skip_without_toolkit()) return;
  Script script(R"(
struct Padded { char flag; int count; };
__global__ void first(Args a, float* sums, Padded padded) { sums[0] = a.x[padded.count]; }
__global__ void second(Args a) { a.y[0] = 1; }
__host__ __device__ void plan(Plan& p, Args a) {
  float* sums = p.workspace<float>(N);
  p.zero(sums, 64);
  LAUNCH(p, first, {.grid = p.multiprocessors(), .block = 128}, a, sums, Padded{1, 7});
  LAUNCH(p, second, {.grid = 8, .block = 128}, a);
})");
  PlanRecord& plan = script.plan;
  plan.workspace_bytes = 4000;
  script.zero(workspace, 64);
  const std::array<unsigned char, 8> padded{1, 0xAB, 0xCD, 0xEF, 7, 0, 0, 0};
  script.launch("first", 132, script.args, workspace, padded);
  script.launch("second", 8, script.args);
  REQUIRE_NOTHROW(script.check());

  const auto check_caught = [&](auto& field, const auto& other, const std::string& words) {
    const auto original = std::exchange(field, other);
    CHECK_THROWS_WITH(script.check(), Contains(words));
    field = original;
  };
  check_caught(plan.step_count, 2, "the number of steps");
  check_caught(plan.workspace_bytes, 4096, "the workspace's size");
  check_caught(script.prepared_bytes, 64, "PREPARED_BYTES differs");
  check_caught(plan.tensor_map_count, 1, "the tensor maps");
  check_caught(plan.steps[0].zero_bytes, 32, "step 1 differs in what it zeroes");
  check_caught(script.recording.multiprocessors, 108, "step 2 differs in its options");
  check_caught(plan.data[plan.arguments[2].offset + 4], 8, "step 2 differs in its arguments");
  check_caught(script.recording.tags[2], script.recording.tags[1], "step 3 differs in its kernel");
}

TEST_CASE("a kernel has one name in a cubin and in its export, however it is declared") {
  if (skip_without_toolkit()) return;
  Script script(R"(
#define BODY(n) { a.y[n] = a.x[n]; }
enum class Mode { slow, fast };
__global__ void plain(Args a) BODY(0)
extern "C" __global__ void c_linkage(Args a) BODY(1)
static __global__ void internal(Args a) BODY(2)
namespace { __global__ void anonymous(Args a) BODY(3) }
namespace outer { __global__ void nested(Args a) BODY(4) }
template <int A, bool B> __global__ void __launch_bounds__(128) valued(Args a) BODY(A)
template <class T, int64_t A, size_t B, Mode M> __global__ void typed(Args a) BODY(A)
template <int A> static __global__ void hidden(Args a) BODY(A)
template <class T> __global__ void converting(Args a, T extra) BODY(9)
__global__ void bare() {}
__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, plain, {.block = 128}, a);
  LAUNCH(p, c_linkage, {.block = 128}, a);
  LAUNCH(p, internal, {.block = 128}, a);
  LAUNCH(p, anonymous, {.block = 128}, a);
  LAUNCH(p, outer::nested, {.block = 128}, a);
  LAUNCH(p, valued<5, true>, {.block = 128}, a);
  LAUNCH(p, (valued<6, false>), {.block = 128}, a);
  LAUNCH(p, typed<uint64_t, 7, 2, Mode::fast>, {.block = 128}, a);
  LAUNCH(p, hidden<8>, {.block = 128}, a);
  LAUNCH(p, converting<__half*>, {.block = 128}, a, nullptr);
  LAUNCH(p, bare, {.block = 128});
})");
  for (const char* kernel : {"plain", "c_linkage", "internal", "anonymous", "nested", "valuedILi5",
                             "valuedILi6", "typed", "hidden"}) {
    script.launch(kernel, 1, script.args);
  }
  script.launch("converting", 1, script.args, Address{0});
  script.launch("bare", 1);
  std::set<std::string> names;
  for (const std::string& tag : script.recording.tags) names.insert(gpu::kernel_of_tag(tag));
  CHECK(names.size() == 11);
  CHECK(names.contains("outer::nested"));
  CHECK(names.contains("valued<5, true>"));
  CHECK_NOTHROW(script.check());
}

TEST_CASE("a plan that works only on the device is caught, with the fix") {
  if (skip_without_toolkit()) return;
  Script script(R"(
__global__ void only(Args a) { a.y[0] = 1; }
struct Tiles { __device__ int blocks() const { return 8; } };
template <class T> __host__ __device__ int count() { return T().blocks(); }
__host__ __device__ void plan(Plan& p, Args a) {
  LAUNCH(p, only, {.grid = count<Tiles>(), .block = 128}, a);
})");
  script.launch("only", 8, script.args);
  CHECK_THROWS_WITH(script.check(), Contains("exit status 1") && Contains("must be constexpr"));
}

TEST_CASE("a damaged record or cubin is refused") {
  const auto plan = std::make_unique<PlanRecord>();
  CHECK_NOTHROW(gpu::validate(*plan));
  plan->argument_count = 1;
  plan->arguments[0] = {PlanRecord::max_data_bytes - 4, 8};
  CHECK_THROWS_AS(gpu::validate(*plan), gpu::Fault);
  plan->overflowed = 1;
  CHECK_THROWS_WITH(gpu::validate(*plan), Contains("at most 64 steps"));
  CHECK_THROWS_WITH(gpu::tagged_kernels("\177ELF"), Contains("damaged"));
}

}  // namespace
}  // namespace kevo::test
