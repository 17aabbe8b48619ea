#include <nlohmann/json.hpp>

#include "cli/importer/importer.hpp"
#include "daemon/bench/bench_program.hpp"
#include "evo/problem/parse_problem.hpp"
#include "gpu/contract/export.hpp"
#include "util/files.hpp"

namespace kevo {
/// operator_times.py
const Files& timing_files();
}  // namespace kevo

namespace kevo::bench {
namespace {

constexpr std::string_view usage = R"(usage: kevo bench operator [ARCHITECTURE] [--json]

Times one call of an exported PyTorch operator on the host, with a kernel that does almost nothing.
It has three inputs, one of them constant, a dynamic dim and one output. With an architecture, such
as sm_90a, the operator is for that GPU, and the time includes its launch.
)";

constexpr const char* settings = R"(name = "tiny"
dims = { N = { min = 1, max = 64 } }
inputs = [{ name = "x", type = "f32", shape = ["N", 8] }, { name = "b", type = "f32", shape = ["N", 8] },
          { name = "w", type = "f32", shape = [1024, 1024], constant = true }]
outputs = [{ name = "y", type = "f32", shape = ["N", 8] }]
cases = [{ dims = { N = 4 } }]
)";

constexpr const char* cpu_source = R"(
constexpr size_t PREPARED_BYTES = 4;
void prepare(Args a) { *static_cast<float*>(a.prepared) = a.w[0]; }
void run(Args a) { a.y[0] = a.x[0] * *static_cast<const float*>(a.prepared) + a.b[0]; })";

constexpr const char* cuda_source = R"(
constexpr size_t PREPARED_BYTES = 4;
__global__ void pack(Args a) { *static_cast<float*>(a.prepared) = a.w[0]; }
__global__ void first(Args a) { a.y[0] = a.x[0] * *static_cast<const float*>(a.prepared) + a.b[0]; }
__host__ __device__ void prepare(Plan& p, Args a) { LAUNCH(p, pack, {.grid = 1, .block = 1}, a); }
__host__ __device__ void plan(Plan& p, Args a) { LAUNCH(p, first, {.grid = 1, .block = 1}, a); })";

void run(const Options& options) {
  const bool cuda = !options.files.empty();
  const std::string target = cuda ? "cuda" : "cpu";
  const std::string source = cuda ? cuda_source : cpu_source;
  const Problem problem =
      parse_problem({{"problem.toml", fmt::format("target = \"{}\"\n{}", target, settings)},
                     {"reference.py", "def reference(x, b, w):\n    return x * w[0, 0] + b\n"}},
                    "tiny");
  const Champion champion{.kernel = {.candidate = {source}},
                          .environment = {.architecture = cuda ? options.files[0] : "native"}};
  const ScratchFolder scratch;
  write_files(scratch.path(), export_files(problem, champion, {.torch = true}));
  const Json times = cli::run_importer(
      "operator_times", {{"export", scratch.path().string()}, {"device", target}}, timing_files());
  if (options.json) {
    fmt::print("{}\n", to_text(times, 2));
    return;
  }
  for (const Json& row : times.at("calls")) {
    fmt::print("{:6.2f} us  {}\n", row.at("us").get<double>(), row.at("call").get<std::string>());
  }
  fmt::print("built in {:.1f} s of CPU time\n", times.at("build_s").get<double>());
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_program(argc, argv, kevo::bench::usage, true, kevo::bench::run);
}
