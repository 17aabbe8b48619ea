#include "gpu/compiler/assembly.hpp"
#include "gpu/compiler/toolchain.hpp"
#include "gpu/contract/source_parts.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

constexpr const char* basics = "kevo-basics.h";

/// Reading the headers that every kernel gets takes longer than compiling most kernels, so they are
/// precompiled once. They are kept in memory, where no compilation can spoil them for the next.
void write_basics(const Job& job, std::vector<std::string> compiler) {
  static std::string precompiled;
  const std::filesystem::path file = job.folder / (std::string(basics) + ".gch");
  write_file(job.folder / basics, implied_includes(Target::cpu, ""));
  if (!precompiled.empty()) return write_file(file, precompiled);
  compiler.insert(compiler.end(), {"-c", basics, "-o", file});
  run_program(job, compiler);
  precompiled = read_file(file);
}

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
    write_basics(job, command);
    command.insert(command.end(), {"-include", basics, "-S", unit, "-o", "kernel.s"});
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
