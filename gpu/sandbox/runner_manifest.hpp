// What kevo-runner is told. It loads the library, rehearses if asked, stops itself, and once
// continued calls the entry and stops itself again.
#pragma once

#include <cstdint>

namespace kevo::gpu {

struct RunnerManifest {
  static constexpr int manifest_descriptor = 3;
  static constexpr int library_descriptor = 4;
  static constexpr int first_region_descriptor = 5;
  static constexpr int max_regions = 128;
  static constexpr int setup_failed = 120;  ///< The exit status before any of the library has run.

  struct Region {
    char name[64];
    std::uint64_t bytes;
    std::uint64_t data_offset;
    std::uint64_t data_bytes;
    bool writable;
  };

  bool confined;
  bool rehearses;
  std::uint64_t memory_bytes;
  int region_count;
  Region regions[max_regions];
  alignas(8) unsigned char args[4096];  ///< Its first pointers are set to the regions' data.
};

}  // namespace kevo::gpu
