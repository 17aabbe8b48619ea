#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace kevo {

/// Static instruction counts by class.
///  CUDA: mma, wgmma, async_copy, bulk_copy, global_load, wide_global_load, global_store,
///        shared_access, local_access, fma, fp64, special, shuffle, barrier, atomic.
///  CPU:  scalar_math, vector128, vector256, vector512, fma, call, prefetch.
/// A class that does not occur is left out.
using InstructionMix = std::map<std::string, int>;

/// Read from the compiled code and the plan. With several launches, the largest of each.
struct Resources {
  int registers = 0;
  std::int64_t spill_bytes = 0;   ///< Local memory of a thread.
  std::int64_t shared_bytes = 0;  ///< Of a block; on a CPU, the kernel's static and stack buffers.
  std::int64_t workspace_bytes = 0;
  int launches = 0;
  int cluster_blocks = 0;
  std::int64_t blocks = 0;  ///< This and the next two: of the launch with the most threads.
  int block_threads = 0;
  double occupancy = 0;  ///< Resident threads over the most that a multiprocessor holds.
  InstructionMix instructions;
  std::string compiler_notes;  ///< What the compiler said of the code's speed, a note to a line.
  bool reentrant = false;  ///< CPU code that is known to have no variable shared between threads.
};

/// The floor that is left once these times are known, of which 0 means none. A time just under the
/// floor becomes the floor. One well under it shows that the floor was wrong, and the result is 0.
inline double floor_under(double floor_ms, std::initializer_list<double> times_ms) {
  constexpr double error_of_ceilings = 0.05;
  double lowest = floor_ms;
  for (const double time_ms : times_ms) {
    if (time_ms > 0) lowest = std::min(lowest, time_ms);
  }
  return lowest >= (1 - error_of_ceilings) * floor_ms ? lowest : 0;
}

struct Measurement {
  double time_ms = 0;  ///< The weighted mean of the cases' medians.
  std::vector<double> case_times_ms;
  int samples = 0;
  double spread = 0;  ///< The samples' interquartile range over their median.
  double bytes = 0;   ///< Each input read once and each output written once.
  double flops = 0;
  double floor_ms = 0;       ///< What those take at the device's ceilings; 0 if that is not known.
  bool below_floor = false;  ///< Too fast to have moved those bytes: look before trusting it.
  Resources resources;
  std::map<std::string, double> counters;  ///< From Nsight Compute, in a confirmation.
  std::string digest;                      ///< A few lines that name the likely bottleneck.

  double share_of_ceiling() const { return time_ms > 0 ? floor_ms / time_ms : 0; }
};

}  // namespace kevo
