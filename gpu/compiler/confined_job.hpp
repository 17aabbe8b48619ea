#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "gpu/compiler/host_compiler.hpp"
#include "gpu/protocol/messages.hpp"

namespace kevo::gpu {

struct Job {
  std::filesystem::path folder;  ///< Its working folder, and the only place where it can write.
  std::vector<std::filesystem::path> toolchain;  ///< Readable, besides the system's compilers.
  Id toolchain_id;  ///< Of the compiler's version and its processor, for the cache.
  HostCompiler host = host_compiler();
  WorkerLimits limits;
  bool trusted = false;  ///< The user's own code, which may read the user's headers and libraries.
  bool may_write_globals = false;  ///< For the problem's reference, which the judge runs alone.
  bool perturbs_products = false;  ///< See perturbation.hpp.
  bool deterministic = false;
  bool may_print = false;
  bool reports = false;  ///< This and the next: see Compiled.
  bool lists = false;
};

/// Runs `work` in a confined child with a bare environment, and returns what it printed. Throws
/// Fault: `compile_error` with that text if `work` returns false or dies, and `timeout` past the
/// limit on processor time. Throws Error if the machine is to blame; the child's own children may
/// then linger until the worker is replaced.
std::string run_confined(const Job& job, const std::function<bool()>& work);

/// The same for a program.
std::string run_program(const Job& job, const std::vector<std::string>& command);

/// The headers outside the job's folder that g++ has read for it.
std::vector<std::string> headers_read(const Job& job);

}  // namespace kevo::gpu
