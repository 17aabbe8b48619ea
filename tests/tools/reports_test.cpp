// The texts here have the form of nvdisasm 13's and Nsight Compute 2026.1's output.
#include <catch2/catch.hpp>

#include "daemon/tools/listing.hpp"
#include "daemon/tools/profile_report.hpp"
#include "gpu/compiler/inspection.hpp"

namespace kevo::tools {
namespace {

constexpr const char* disassembly = R"(
.text.kevo_record_plan:
        /*0000*/                   EXIT ;
	.section	.text._Z4copyPf,"ax",@progbits
_Z4copyPf:
.text._Z4copyPf:
	//## File "/w/kernel.cu", line 1
        /*0000*/                   NOP;
.L_x_4:
	//## File "/w/kevo/tiles.cuh", line 70 inlined at "/w/kernel.cu", line 2
	//## File "/w/kernel.cu", line 2 inlined at "/w/kernel.cu", line 3
	//## File "/w/kernel.cu", line 3
        /*0010*/                   LDG.E R2, desc[UR4][R2.64] ;
        /*0020*/                   FADD R2, R2, R2 ;
	//## File "/w/kernel.cu", line 3
        /*0030*/               @P1 BRA `(.L_x_4) ;
        /*0040*/                   NOP;
.L_x_12:
)";

constexpr const char* details = R"csv(==PROF== a message
"ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value","Rule Name","Rule Type","Rule Description","Estimated Speedup Type","Estimated Speedup"
"0","_Z4zerov","Speed Of Light","Duration","us","900.5",
"1","_Z4copyPf","Speed Of Light","Duration","ms","1.42",
"1","_Z4copyPf","Speed Of Light","Memory Throughput","%","90.23",
"1","_Z4copyPf","SpeedOfLight","","","","Bottleneck","INF","Merely a remark.","",""
"1","_Z4copyPf","Occupancy","Block Limit SM","block","16",
"1","_Z4copyPf","Tables","","","","Conflicts","OPT","Loads, ""shared""
ones, conflict.","global","87.21"
)csv";

constexpr const char* samples = R"csv("Kernel Name","_Z4zerov",
"Address","Source","# Samples","stall_wait"
"0x10","  EXIT","5","5"
"Kernel Name","_Z4copyPf",
"Address","Source","# Samples","L1 Wavefronts Shared Excessive","stall_long_sb","stall_wait","stall_wait (Not Issued)"
"0x100","      NOP","0","0","0","0","0"
"0x110","      LDG.E R2, desc[UR4][R2.64]","100","64","0","100","90"
"0x120","      FADD R2, R2, R2","1,500","0","1,500","0","0"
"0x130","@P1   BRA 0x110","400","0","0","400","0"
)csv";

TEST_CASE("SASS is listed by the kernel's own source lines, filtered and paged") {
  const std::string listing = gpu::sass_listing(disassembly);
  CHECK(listing ==
        "== copy(float*)\nL1 NOP\n.L_x_4:\nL2 LDG.E R2, desc[UR4][R2.64]\n"
        "L2 FADD R2, R2, R2\nL3 @P1 BRA `(.L_x_4)\n");
  CHECK_THAT(listing_page(listing, {.words = "fadd, bra", .last_line = 2}),
             Catch::StartsWith("1 instructions") &&
                 Catch::EndsWith("== copy(float*)\nL2 FADD R2, R2, R2\n"));
  CHECK_THAT(listing_page(listing, {.words = "HMMA"}), Catch::Contains("No instruction"));

  std::string many;
  for (int i = 1; i <= 151; ++i) many += "L" + std::to_string(i) + " NOP\n";
  CHECK_THAT(listing_page(many, {}),
             Catch::Contains("page 1 of 2") && Catch::EndsWith("L150 NOP\n"));
  CHECK_THAT(listing_page(many, {.page = 2}), Catch::EndsWith("source.\nL151 NOP\n"));
}

TEST_CASE("a profile shows the longest launch, with its stalls by source line") {
  using Catch::Contains;
  const gpu::ToolOutput pages{.text = details, .samples = samples};
  const std::string report =
      profile_report(pages, gpu::sass_listing(disassembly), "one\n  x += x;\n}\n");
  CHECK_THAT(report,
             Contains("Launch 0: zero(), 900.5 us\nLaunch 1, shown below: copy(float*), 1.42 ms"));
  CHECK_THAT(report,
             Contains("Light: Duration 1.42 ms; Memory Throughput 90.23%\nOccupancy: Block"));
  CHECK_THAT(report, Contains("(up to 87.21%, global) Loads, \"shared\" ones, conflict.") &&
                         !Contains("remark"));
  CHECK_THAT(report,
             Contains("- 80.0% line 2 `x += x;`, most at FADD R2, R2, R2; long_sb 94%; wait 6%; 64 "
                      "wavefronts lost to bank conflicts\n- 20.0% line 3"));

  CHECK_THAT(profile_report(pages, "", ""), Contains("- 75.0% FADD R2, R2, R2; long_sb 100%\n"));
  CHECK_THAT(profile_report(pages, "", "", 0), Contains("- 100.0% EXIT"));
  CHECK_THROWS_WITH(profile_report(pages, "", "", 2), Contains("1 at most"));
  CHECK_THROWS_WITH(profile_report({.text = "==WARNING== No kernels"}, "", ""),
                    Contains("no launch"));
}

}  // namespace
}  // namespace kevo::tools
