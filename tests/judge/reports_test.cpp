// What the judge reads from NVIDIA's tools, and what it says of a measurement.
#include <catch2/catch.hpp>

#include "daemon/judging/source_lines.hpp"
#include "gpu/cuda/tool_reports.hpp"
#include "gpu/judge/bottleneck.hpp"
#include "tests/judge/problems.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

/// "outcome: detail"
std::string reading_of(const std::vector<std::string>& lines, const std::string& trouble = "") {
  std::string log = "========= COMPUTE-SANITIZER\n";
  for (const std::string& line : lines) log += "========= " + line + "\n";
  const Check check = gpu::read_sanitizer_log("tool", log, trouble);
  return std::string(name_of(check.outcome)) + ": " + check.detail;
}

TEST_CASE("only a clean summary of a finished run passes a sanitizer") {
  const std::string clean = "ERROR SUMMARY: 0 errors";
  CHECK(reading_of({clean}) == "passed: ");
  CHECK(reading_of({"RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)"}) ==
        "passed: ");
  CHECK(reading_of({}) == "not_checked: it printed no summary");
  CHECK(reading_of({clean}, "it took over 30 s") == "not_checked: it took over 30 s");
  CHECK(reading_of({"Error: Device not supported", "", "ERROR SUMMARY: 1 error"}) ==
        "not_checked: Error: Device not supported");
}

TEST_CASE("a sanitizer's findings fail the check, and are quoted") {
  CHECK(reading_of({"Invalid __global__ read of size 4 bytes", "    at k(Args)+0x70", "",
                    "ERROR SUMMARY: 10 errors"},
                   "the launch failed") ==
        "failed: Invalid __global__ read of size 4 bytes at k(Args)+0x70");
  CHECK(reading_of({"Warning: Maximum number of hazards reached.",
                    "Error: Race reported between Write access at k(Args)+0x90",
                    "RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)"}) ==
        "failed: Error: Race reported between Write access at k(Args)+0x90");
}

TEST_CASE("a sanitizer's places become lines of the source") {
  const std::string assembly =
      "== void k<8>(Args)\nL2 LDS R1\n.L_x_1:\nL0 NOP\nL3 STS R1\n== j(Args)\nL1 EXIT\n";
  const auto shown = [&](const std::string& findings) {
    return with_source_lines(findings, assembly, "first\n  x = s[0];\n  s[1] = x;\n");
  };
  CHECK(shown("Write at _Z1kILi8EEv4Args+0x20 and Read at _Z1kILi8EEv4Args+0x0 [2 hazards]") ==
        "Write at line 3 `s[1] = x;` in void k<8>(Args) and Read at line 2 `x = s[0];` in void "
        "k<8>(Args) [2 hazards]");
  CHECK(shown("at _Z1kILi8EEv4Args+0x10") == "at void k<8>(Args)+0x10");
  CHECK(shown("at _Z1j4Args+0x900") == "at j(Args)+0x900");
}

TEST_CASE("the profiler's counters are those of the longest launch") {
  const std::map<std::string, double> counters = gpu::read_profiler_log(R"log(==PROF== Connected
"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"
"0","k<1, 2>(Args)","gpu__time_duration.sum","ns","900"
"0","k<1, 2>(Args)","dram__bytes.sum","byte","5"
"1","long(Args)","gpu__time_duration.sum","ns","1,200"
"1","long(Args)","dram__bytes.sum","byte","2,000,000"
"1","long(Args)","sm__throughput.avg.pct_of_peak_sustained_elapsed","%","n/a"
"1","long(Args)","sm__throughput.avg.pct_of_peak_sustained_elapsed","%","nan"
)log");
  CHECK(counters == std::map<std::string, double>{{"dram_bytes", 2e6}, {"launch_ns", 1200}});
  CHECK(gpu::read_profiler_log("==ERROR== ERR_NVGPUCTRPERM\n").empty());
}

/// Of a problem that moves 1 GB, which takes this device 1 ms.
Measurement explained(double ms, const Resources& resources, Target target = Target::cuda,
                      const std::string& flops = "") {
  Problem problem = doubling(target, "125000000");
  problem.flops = flops;
  Measurement measurement{.time_ms = ms, .resources = resources};
  gpu::explain_measurement(measurement, problem,
                           {.features = "avx2",
                            .multiprocessors = 100,
                            .l2_bytes = 50'000'000,
                            .ceilings = {.bytes = 1e12, .fp32_flops = 1e13}});
  return measurement;
}

TEST_CASE("the digest gives the floor, and flags a time under it") {
  const Measurement near = explained(1.05, {});
  CHECK(near.bytes == 1e9);
  CHECK(near.floor_ms == Approx(1));
  CHECK_FALSE(near.below_floor);
  CHECK_THAT(near.digest, Contains("95% of the ceiling") && Contains("near the floor"));

  const Measurement impossible = explained(0.5, {});
  CHECK(impossible.below_floor);
  CHECK_THAT(impossible.digest, Contains("Distrust this time"));
}

/// Of 1e12 operations, on a GPU whose fp32, fp64 and measured matrix rates are 10, 5 and 100
/// TFLOP/s.
Measurement explained_product(const std::string& architecture, Precision precision, double ms,
                              double baseline_ms = 0) {
  Problem problem = doubling(Target::cuda, "1000");
  problem.flops = "N * 1000000000";
  problem.precision = precision;
  Measurement measurement{.time_ms = ms};
  gpu::explain_measurement(measurement, problem,
                           {.architecture = architecture, .ceilings = {1e12, 1e13, 5e12, 1e14}},
                           {baseline_ms});
  return measurement;
}

TEST_CASE("the floor counts the units that each GPU has") {
  const auto floor_ms = [](const char* architecture, Precision precision) {
    return explained_product(architecture, precision, 1000).floor_ms;
  };
  CHECK(floor_ms("sm_90a", Precision::fp16) == Approx(10));
  CHECK(floor_ms("sm_100a", Precision::fp16) == Approx(3.125));
  CHECK(floor_ms("sm_120a", Precision::fp16) == Approx(10));
  CHECK(floor_ms("sm_86", Precision::fp8) == Approx(10));
  CHECK(floor_ms("sm_89", Precision::fp8) == Approx(5));
  CHECK(floor_ms("sm_90a", Precision::fp64) == Approx(100));
  CHECK(floor_ms("sm_89", Precision::fp64) == Approx(200));
}

TEST_CASE("a floor is never above a measured time") {
  CHECK(explained_product("sm_90a", Precision::fp16, 9.8).floor_ms == 9.8);
  CHECK(explained_product("sm_90a", Precision::fp16, 20, 9.8).floor_ms == 9.8);
  for (const Measurement& beaten : {explained_product("sm_90a", Precision::fp16, 5),
                                    explained_product("sm_90a", Precision::fp16, 10.5, 3)}) {
    CHECK(beaten.floor_ms == 0);
    CHECK_THAT(beaten.digest, Contains("floor is not known") && !Contains("little is left"));
  }
}

TEST_CASE("the digest says when the floor leaves out the arithmetic") {
  CHECK_THAT(explained(4, {}, Target::cpu, "").digest, Contains("counts no arithmetic"));
  CHECK_THAT(explained(4, {}, Target::cpu, "N").digest, !Contains("counts no arithmetic"));
}

TEST_CASE("the digest names the likely bottleneck") {
  CHECK_THAT(explained(4, {.spill_bytes = 64, .blocks = 8}).digest,
             Contains("set by memory") && Contains("64 bytes a thread live in local memory") &&
                 Contains("8 blocks cannot fill 100") && Contains("loads narrower"));
  CHECK_THAT(explained(4, {.blocks = 800, .instructions = {{"wide_global_load", 2}}}).digest,
             !Contains("local memory") && !Contains("cannot fill") && !Contains("narrower"));
  CHECK_THAT(explained(40, {}, Target::cuda, "N * 800").digest,
             Contains("10 ms, set by arithmetic") && Contains("the matrix units are unused"));
  CHECK_THAT(explained(4, {}, Target::cpu).digest, Contains("not vectorised"));
  CHECK_THAT(explained(4, {.instructions = {{"vector128", 3}}}, Target::cpu).digest,
             Contains("only 128-bit vectors"));
}

}  // namespace
}  // namespace kevo::test
