// What kevo-runner is told. It stops itself three times, and waits to be continued: once it is
// confined; once it has loaded the library and rehearsed, if asked; and once it has called the
// entry.
#pragma once

#include <cstdint>

namespace kevo::gpu {

struct RunnerManifest {
  static constexpr int manifest_descriptor = 3;
  static constexpr int library_descriptor = 4;
  static constexpr int first_region_descriptor = 5;
  static constexpr int max_regions = 128;

  struct Region {
    char name[64];
    std::uint64_t bytes;  ///< With none, its pointer is null.
    std::uint64_t data_offset;
    std::uint64_t data_bytes;
    bool writable;
  };

  char entry[32];
  bool confined;
  bool rehearses;
  bool repeats;  ///< After loading, it stops before each RepeatStep for as long as it lives.
  std::uint64_t memory_bytes;
  int region_count;
  Region regions[max_regions];
  alignas(8) unsigned char args[4096];  ///< Its first pointers are set to the regions' data.
};

}  // namespace kevo::gpu
