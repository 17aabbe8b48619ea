#include "evo/vocabulary/files.hpp"
#include "evo/vocabulary/text.hpp"
#include "gpu/compiler/assembly.hpp"
#include "gpu/compiler/toolchain.hpp"
#include "gpu/contract/source_parts.hpp"

namespace kevo::gpu {
namespace {

class CpuToolchain : public Toolchain {
 public:
  Environment describe(const Job& job) override {
    Environment environment{.target = Target::cpu};
    environment.compiler =
        "g++ " + std::string(trim(run_program(job, {"g++", "-dumpfullversion"})));
    const std::string options = run_program(job, {"g++", "-march=native", "-Q", "--help=target"});
    for (std::string_view line : split(options, '\n')) {
      line = trim(line);
      if (line.starts_with("-march=")) environment.architecture = trim(line.substr(7));
    }
    return environment;
  }

  Compiled build_kernel(const Job& job, const std::string& unit,
                        const std::string& architecture) override {
    std::vector<std::string> command = library_command(architecture);
    command.insert(command.end(), {"-S", unit, "-o", "kernel.s"});
    run_program(job, command);
    run_program(job, {"g++", "-shared", "-s", "-Wl,-z,defs", "kernel.s", "-o", "kernel.so"});
    Binary binary{.image = read_file(job.folder / "kernel.so"),
                  .resources = cpu_resources(read_file(job.folder / "kernel.s"))};
    const Id hash = id_of({binary.image});
    return {.binary = std::move(binary), .code_hash = hash};
  }

  std::vector<std::string> library_command(const std::string& /*architecture*/) override {
    std::vector<std::string> command = kernel_flags(Target::cpu);
    command.insert(command.begin(), {"g++", "-shared", "-fPIC", "-fvisibility=hidden",
                                     "-Wl,-z,defs", "-fmax-errors=8"});
    return command;
  }

  std::vector<std::filesystem::path> folders() override { return {}; }
};

}  // namespace

std::unique_ptr<Toolchain> cpu_toolchain() {
  return std::make_unique<CpuToolchain>();
}

}  // namespace kevo::gpu
