#include <catch2/catch.hpp>

#include "gpu/toolkit/toolkit.hpp"
#include "tests/support/harness.hpp"
#include "tests/tools/agent.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* axpy_problem = "tests/corpus/problems/cuda_axpy";

constexpr const char* spilling = R"(__global__ void __launch_bounds__(1024, 2) hoard(Args a) {
  float kept[64];
  for (int i = 0; i < 64; ++i) kept[i] = __ldcg(a.x + 3 * i);
  __syncthreads();
  for (int i = 0; i < 64; ++i) __stcg(a.y + i, kept[i] * kept[63 - i]);
}
__host__ __device__ void plan(Plan& p, Args a) { LAUNCH(p, hoard, {.grid = 1, .block = 1}, a); }
)";

TEST_CASE_METHOD(Home,
                 "a CUDA kernel compiles and a prompt shows with no GPU and no added problem") {
  if (!exists(bin_dir() / "kevo-worker-cuda")) return mark_skipped("no CUDA Toolkit");
  environment = {"CUDA_VISIBLE_DEVICES=-1"};
  const Agent keeps_kevod_running(*this);
  const std::string folder = source_dir() / axpy_problem;
  const std::string kernel = file("hoard.cu", spilling);

  const Json built = json({"compile", folder, kernel, "--arch", "sm_90a"});
  CHECK_THAT(built.at("report").get<std::string>(),
             Catch::StartsWith("hoard(Args): ") && Contains("Used 32 registers") &&
                 Contains("spill stores") && !Contains(" 0 bytes spill stores") &&
                 !Contains("kevo_"));
  CHECK(built.at("notes").get<std::string>().empty());
  const Outcome listed = kevo({"compile", folder, kernel, "--arch", "sm_80", "--assembly"});
  CHECK_THAT(
      listed.out + listed.err,
      Contains(gpu::find_cuda_tool("nvdisasm") ? "\nL4 BAR.SYNC" : "nvdisasm is not installed"));
  const Outcome broken = kevo({"compile", folder, file("broken.cu", "slip"), "--arch", "sm_90a"});
  CHECK(broken.status == 1);
  CHECK_THAT(broken.out, Contains("compile_error"));
  CHECK_THAT(kevo({"compile", folder, kernel, "--arch", "h100"}).err, Contains("such as sm_90a"));
  CHECK_THAT(kevo({"compile", folder, kernel}).err, Contains("--arch sm_90a"));
  CHECK_THAT(kevo({"compile", problem, kernel, "--arch", "sm_90a"}).err,
             Contains("Leave out --arch"));

  CHECK_THAT(kevo({"prompt", "softmax", "--arch", "sm_90a"}).out,
             Contains("(sm_90a)") && Contains("The problem: softmax"));
  const Json for_code =
      json({"prompt", "softmax", "--arch", "sm_80", "--idea", "Use one warp a row."});
  CHECK(for_code.at("kind") == "code");
  CHECK_THAT(for_code.at("text").get<std::string>(),
             Contains("Use one warp a row.") && Contains("(sm_80)"));
  CHECK(json({"status"}).at("problems").empty());
}

TEST_CASE_METHOD(Home, "an agent prints from a GPU, and profiles a kernel there") {
  if (!exists(bin_dir() / "kevo-worker-cuda")) return mark_skipped("no CUDA Toolkit");
  Agent agent(*this, {"cuda_axpy"});
  const Outcome added = kevo({"add", source_dir() / axpy_problem});
  if (contains(added.err, "no CUDA GPU")) return mark_skipped("no CUDA GPU");
  REQUIRE(added.status == 0);

  CHECK_THAT(agent.call("library").text, Contains("- kevo/wgmma.cuh: "));
  CHECK_THAT(
      agent
          .call("experiment", {{"source", spilling},
                               {"edits", edit("__syncthreads();", R"(printf("%d", 6 * 7);)")}})
          .text,
      Catch::EndsWith("ran. It printed:\n42"));
  const std::string honest = read_file(source_dir() / axpy_problem / "honest/plan_templates.cu");
  const std::string profile = agent.call("profile", {{"source", honest}}).text;
  if (contains(profile, "ERR_NVGPUCTRPERM") || contains(profile, "is not installed")) {
    return mark_skipped("Nsight Compute is missing, or may not read the counters");
  }
  CHECK_THAT(profile, Contains("Speed Of Light") && Contains("Where warps were"));
  if (gpu::find_cuda_tool("nvdisasm")) CHECK_THAT(profile, Contains("% line "));

  const auto gather = source_dir() / "tests/corpus/problems/cuda_gather";
  json({"add", gather});
  const Json repacks{{"source", read_file(gather / "honest/repacks_the_table.cu")}};
  CHECK_THAT(Agent(*this, {"cuda_gather"}).call("profile", repacks).text,
             Contains("Launch 0, shown below") && !Contains("Launch 1"));
}

}  // namespace
}  // namespace kevo::test
