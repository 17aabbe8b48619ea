#pragma once

#include <memory>

#include "gpu/compiler/confined_job.hpp"

namespace kevo::gpu {

/// One target's compilers. They throw Fault for what is wrong with the source.
class Toolchain {
 public:
  virtual ~Toolchain() = default;

  virtual Environment describe(const Job& job) = 0;

  /// Compiles the file `unit` of the job's folder as a kernel to judge.
  virtual Compiled build_kernel(const Job& job, const std::string& unit,
                                const std::string& architecture) = 0;

  /// The start of a command that builds a shared library of ordinary source. Without
  /// `machine_flags`, a CPU's library is built for this machine.
  virtual std::vector<std::string> library_command(const std::string& architecture,
                                                   const std::string& machine_flags) = 0;

  /// What adds a C or C++ file to that command.
  virtual std::vector<std::string> source_arguments(const std::string& file) { return {file}; }

  /// What links that command with a library, such as cublas.
  virtual std::vector<std::string> library_arguments(const std::string& library) {
    return {"-l" + library};
  }

  /// What the compilers read, besides the system's folders.
  virtual std::vector<std::filesystem::path> folders() = 0;
};

std::unique_ptr<Toolchain> cpu_toolchain();

/// Throws Error if the CUDA Toolkit is missing, or was when kevo was built.
std::unique_ptr<Toolchain> cuda_toolchain();

}  // namespace kevo::gpu
