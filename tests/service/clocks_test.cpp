#include <dlfcn.h>

#include <catch2/catch.hpp>
#include <cstdlib>

#include "util/files.hpp"
#include "util/nvml.hpp"

namespace kevo::test {
namespace {

TEST_CASE("NVML tells the SM clock, and whether power or heat holds it back") {
  const ScratchFolder machine;
  write_file(machine.path() / "gpus", "GPU-a 132 H100\n");
  setenv("CUDA_STAND_IN", machine.path().c_str(), 1);
  // The loader then gives this one to whoever asks by name.
  REQUIRE(dlopen(KEVO_STAND_INS "/libnvidia-ml.so.1", RTLD_NOW) != nullptr);
  const nvml::Card card = nvml::cards().at(0);
  CHECK(nvml::clocks_of(card).sm_mhz == 0);

  // Idleness and set clocks, then the power cap and the slowdowns.
  for (const int reasons : {0, 0x1, 0x2, 0x100, 0x4, 0x8, 0x20, 0x40, 0x80}) {
    write_file(machine.path() / "GPU-a.clocks", "1410 1980 " + std::to_string(reasons));
    const nvml::Clocks clocks = nvml::clocks_of(card);
    CHECK(clocks.sm_mhz == 1410);
    CHECK(clocks.max_sm_mhz == 1980);
    CHECK(clocks.held_back == (reasons >= 0x4 && reasons <= 0x80));
  }
  unsetenv("CUDA_STAND_IN");
}

}  // namespace
}  // namespace kevo::test
