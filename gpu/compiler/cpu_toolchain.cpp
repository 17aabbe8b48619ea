#include "gpu/compiler/assembly.hpp"
#include "gpu/compiler/compile_cache.hpp"
#include "gpu/compiler/inspection.hpp"
#include "gpu/compiler/perturbation.hpp"
#include "gpu/compiler/toolchain.hpp"
#include "gpu/contract/includes.hpp"
#include "gpu/contract/source_parts.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

constexpr const char* basics = "kevo-basics.h";

/// Reading the headers that every kernel gets takes longer than compiling most kernels, so they are
/// precompiled once. Returns the job with the right to read the result, which it cannot spoil.
Job with_basics(Job job, std::vector<std::string> compiler) {
  const std::filesystem::path file = job.folder / (std::string(basics) + ".gch");
  write_file(job.folder / basics, implied_includes(Target::cpu, ""));
  const Id name = id_of({basics, job.toolchain_id});
  if (const std::filesystem::path cached = compile_cache().find(name); !cached.empty()) {
    std::filesystem::create_symlink(cached, file);
    job.toolchain.push_back(cached);
    return job;
  }
  compiler.insert(compiler.end(), {"-c", basics, "-o", file});
  run_program(job, compiler);
  compile_cache().write(name, read_file(file));
  return job;
}

using TargetOptions = std::map<std::string, std::string>;

/// The value of each `-m` option under `-march=ARCHITECTURE`.
TargetOptions target_options(const Job& job, const std::string& architecture) {
  TargetOptions options;
  const std::string help =
      run_program(job, {"g++", "-march=" + architecture, "-Q", "--help=target"});
  for (std::string_view line : split(help, '\n')) {
    line = trim(line);
    const std::size_t gap = line.find_first_of(" \t");
    if (!line.starts_with("-m") || gap == std::string_view::npos) continue;
    options.emplace(line.substr(0, gap), trim(line.substr(gap)));
  }
  return options;
}

/// The name alone is not enough: g++ 12 calls a Zen 4 znver3, and then adds AVX-512.
std::string flags_for(const TargetOptions& native, const TargetOptions& named) {
  std::string flags = "-march=" + native.at("-march=");
  for (const auto& [option, value] : native) {
    const auto implied = named.find(option);
    if (implied == named.end() || implied->second == value || option.starts_with("-mno-")) continue;
    if (value == "[enabled]") flags += " " + option;
    if (value == "[disabled]") flags += " -mno-" + option.substr(2);
    if (option == "-mtune=") flags += " " + option + value;
  }
  return flags;
}

class CpuToolchain : public Toolchain {
 public:
  Environment describe(const Job& job) override {
    Environment environment{.target = Target::cpu};
    environment.compiler =
        "g++ " + std::string(trim(run_program(job, {"g++", "-dumpfullversion"})));
    const TargetOptions native = target_options(job, "native");
    environment.architecture = native.at("-march=");
    environment.machine_flags = flags_for(native, target_options(job, environment.architecture));
    return environment;
  }

  Compiled build_kernel(const Job& job, const std::string& unit,
                        const std::string& architecture) override {
    std::vector<std::string> command = library_command(architecture, {});
    const Job compiling = with_basics(job, command);
    command.insert(command.end(),
                   {"-I", include_folder, "-include", basics, "-S", unit, "-o", "kernel.s"});
    if (job.perturbs_products) append_words(command, "-O1 -ffp-contract=off -fno-tree-vectorize");
    command.emplace_back(job.reports ? "-fopt-info-vec-optimized-missed"
                                     : "-fopt-info-vec-optimized");
    if (job.lists) command.emplace_back("-g1");
    const std::string log = run_program(compiling, command);
    if (job.perturbs_products) {
      write_file(job.folder / "kernel.s", perturb_x86_products(read_file(job.folder / "kernel.s")));
    }
    run_program(job, {"g++", "-shared", "-s", "-Wl,-z,defs", "kernel.s", "-o", "kernel.so"});
    const std::string assembly = read_file(job.folder / "kernel.s");
    Binary binary{.image = read_file(job.folder / "kernel.so"),
                  .resources = cpu_resources(assembly)};
    binary.resources.compiler_notes = vectorised_loops(log);
    const Id hash = id_of({binary.image});
    return {.binary = std::move(binary),
            .code_hash = hash,
            .report = unvectorised_loops(log),
            .assembly = job.lists ? x86_listing(assembly) : ""};
  }

  std::vector<std::string> library_command(const std::string& /*architecture*/,
                                           const std::string& machine_flags) override {
    std::vector<std::string> command = kernel_flags(Target::cpu);
    append_words(command, machine_flags.empty() ? "-march=native" : machine_flags);
    command.insert(command.begin(), {"g++", "-shared", "-fPIC", "-fvisibility=hidden",
                                     "-Wl,-z,defs", "-fmax-errors=8"});
    return command;
  }

  std::vector<std::string> source_arguments(const std::string& file) override {
    if (file.ends_with(".c")) return {"-xc", file, "-xnone"};  // g++ would take it for C++
    return {file};
  }

  std::vector<std::filesystem::path> folders() override { return {}; }
};

}  // namespace

std::unique_ptr<Toolchain> cpu_toolchain() {
  return std::make_unique<CpuToolchain>();
}

}  // namespace kevo::gpu
