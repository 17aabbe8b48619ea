#pragma once

#include <cstdint>
#include <string>

#include "evo/types/problem.hpp"

namespace kevo {

/// Measured on the device, per second. Zero where it has no such unit.
struct Ceilings {
  double bytes = 0;  ///< A large copy, counting reads and writes.
  double fp32_flops = 0;
  double fp64_flops = 0;
  double matrix_flops = 0;  ///< fp16 products on the matrix units.
};

/// Where kernels are judged.
struct Environment {
  Target target = Target::cuda;
  std::string device;        ///< "NVIDIA H100 80GB HBM3"
  std::string architecture;  ///< "sm_90a"; on a CPU the compiler's name for it, such as "znver3".
  std::string driver;
  std::string compiler;
  std::string toolkit;   ///< The CUDA Toolkit's folder. Only a compiler's own description has it.
  std::string features;  ///< A CPU's vector extensions, such as "avx2 fma".
  std::string machine_flags;  ///< What `-march=native` means on that CPU, separated by spaces.
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t l2_bytes = 0;
  std::int64_t shared_bytes_per_block = 0;
  Ceilings ceilings;
  double timer_overhead_ms = 0;  ///< What an empty kernel measures; included in every time.

  /// 90 for sm_90a, and 0 for a CPU.
  int compute_capability() const {
    return architecture.starts_with("sm_") ? std::stoi(architecture.substr(3)) : 0;
  }
};

/// Times are comparable only within one context: a problem version, device, driver and compiler.
inline Id context_id(const Problem& problem, const Environment& where) {
  return id_of({problem.version, where.device, where.architecture, where.driver, where.compiler});
}

}  // namespace kevo
