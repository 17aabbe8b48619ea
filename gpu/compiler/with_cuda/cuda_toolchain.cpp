#include <fmt/format.h>
#include <unistd.h>

#include "gpu/compiler/assembly.hpp"
#include "gpu/compiler/diagnostics.hpp"
#include "gpu/compiler/inspection.hpp"
#include "gpu/compiler/perturbation.hpp"
#include "gpu/compiler/rules.hpp"
#include "gpu/compiler/toolchain.hpp"
#include "gpu/compiler/with_cuda/nvrtc.hpp"
#include "gpu/contract/includes.hpp"
#include "gpu/contract/source_parts.hpp"
#include "gpu/contract/units.hpp"
#include "gpu/sandbox/fault.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

namespace fs = std::filesystem;

const Toolkit& toolkit() {
  static const Toolkit found = find_toolkit();
  return found;
}

const Nvrtc& nvrtc() {
  static const Nvrtc loaded(toolkit());
  return loaded;
}

class NvrtcProgram {
 public:
  NvrtcProgram(const std::string& source, const std::string& name) {
    nvrtc().CreateProgram(&handle_, source.c_str(), name.c_str(), 0, nullptr, nullptr);
  }
  ~NvrtcProgram() { nvrtc().DestroyProgram(&handle_); }
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;

  bool compile(const std::vector<std::string>& options) const {
    const int count = static_cast<int>(options.size());
    return nvrtc().CompileProgram(handle_, count, c_strings(options).data()) == NVRTC_SUCCESS;
  }

  template <class GetSize, class Get>
  std::string fetch(GetSize get_size, Get get) const {
    std::size_t size = 0;
    get_size(handle_, &size);
    std::string bytes(size, '\0');
    get(handle_, bytes.data());
    return bytes;
  }

 private:
  nvrtcProgram handle_ = nullptr;
};

/// Keeping state on the device's heap would outlast a run, and the others are not a kernel's work.
void refuse_imports(std::string_view ptx, bool may_print) {
  for (const std::string& name : ptx_imports(ptx)) {
    if (name == "__assertfail" || (may_print && name == "vprintf")) continue;
    throw Fault(Verdict::forbidden,
                fmt::format("it calls {}, and a kernel may call only its own code; for scratch "
                            "memory use p.workspace<T>(count) in plan",
                            name == "vprintf" ? "printf" : name));
  }
}

/// All streams share a `__device__` variable, and no lock on the host can keep their calls apart.
void refuse_written_globals(std::string_view ptx) {
  const std::string name = ptx_written_global(ptx);
  if (name.empty()) return;
  throw Fault(
      Verdict::forbidden,
      fmt::format("it writes to the global variable {}, which calls on different streams "
                  "would share; use p.workspace<T>(count) in plan, and p.zero for a counter",
                  name));
}

std::string disassembly(Job job) {
  const auto program = find_cuda_tool("nvdisasm");
  if (!program) return {};
  job.toolchain.push_back(fs::canonical(*program).parent_path());
  return sass_listing(run_program(job, {fs::canonical(*program), "-c", "-gi", "kernel.cubin"}));
}

class CudaToolchain : public Toolchain {
 public:
  Environment describe(const Job& /*job*/) override {
    const auto [major, minor] = nvrtc().version();
    return {.target = Target::cuda,
            .compiler = fmt::format("NVRTC {}.{}", major, minor),
            .toolkit = toolkit().root};
  }

  Compiled build_kernel(const Job& job, const std::string& unit,
                        const std::string& architecture) override {
    // NVRTC sets itself up in its first compilation. Done here once, every child inherits that.
    [[maybe_unused]] static const bool warmed =
        NvrtcProgram("__global__ void k(float* y) { *y = expf(*y); }", "warm-up.cu")
            .compile(options(architecture));
    write_files(job.folder, nvrtc_headers());
    std::vector<std::string> flags = options(architecture);
    if (job.perturbs_products) flags.emplace_back("--fmad=false");
    if (job.reports) flags.emplace_back("--ptxas-options=-v");
    if (job.lists) flags.emplace_back("-lineinfo");
    run_confined(job, [&] { return run_nvrtc(unit, flags); });
    const std::string ptx = read_file(job.folder / "kernel.ptx");
    refuse_imports(ptx, job.may_print);
    if (!job.may_write_globals) refuse_written_globals(ptx);
    if (job.deterministic) refuse_floating_atomics(ptx);
    if (job.perturbs_products) {
      write_file(job.folder / "perturbed.ptx", perturb_ptx_products(ptx));
      run_program(job, {toolkit().root / "bin/ptxas", "-arch=" + architecture, "perturbed.ptx",
                        "-o", "kernel.cubin"});
    }
    const std::string log = read_file(job.folder / "kernel.log");
    return {.binary = {.image = read_file(job.folder / "kernel.cubin"),
                       .resources = {.instructions = ptx_instruction_mix(ptx),
                                     .compiler_notes = performance_notes(log)}},
            .code_hash = id_of({ptx_essence(ptx)}),
            .report = resource_report(log),
            .assembly = job.lists ? disassembly(job) : ""};
  }

  std::vector<std::string> library_command(const std::string& architecture,
                                           const std::string& /*machine_flags*/) override {
    std::vector<std::string> command = kernel_flags(Target::cuda);
    command.insert(
        command.begin(),
        {toolkit().root / "bin/nvcc", "-shared", "-Xcompiler=-fPIC,-fvisibility=hidden",
         gencode_flag(architecture), "-Xlinker=-z,defs", "-L" + toolkit().libraries().string(),
         "-Xlinker=-rpath," + toolkit().libraries().string()});
    return command;
  }

  std::vector<std::string> library_arguments(const std::string& library) override {
    return link_arguments(library, toolkit());
  }

  std::vector<fs::path> folders() override {
    std::vector<fs::path> found{nvrtc().folder()};
    // Not the toolkit's root, which can be /usr.
    for (const auto* part : {"bin", "include", "lib", "lib64", "nvvm", "targets"}) {
      found.push_back(toolkit().root / part);
    }
    return found;
  }

 private:
  /// In the confined child.
  static bool run_nvrtc(const std::string& unit, const std::vector<std::string>& flags) {
    const NvrtcProgram program(read_file(unit), unit);
    const bool compiled = program.compile(flags);
    const std::string log = program.fetch(nvrtc().GetProgramLogSize, nvrtc().GetProgramLog);
    if (!compiled) {
      write_all(STDERR_FILENO, log.c_str());
      return false;
    }
    write_file("kernel.log", log.c_str());
    write_file("kernel.cubin", program.fetch(nvrtc().GetCUBINSize, nvrtc().GetCUBIN));
    write_file("kernel.ptx", program.fetch(nvrtc().GetPTXSize, nvrtc().GetPTX));
    return true;
  }

  std::vector<std::string> options(const std::string& architecture) const {
    std::vector<std::string> all{"-arch=" + architecture,
                                 "-std=c++20",
                                 "-default-device",
                                 "-w",
                                 "-I.",
                                 std::string("-I") + include_folder,
                                 "-I" + toolkit().headers().string(),
                                 "-I" + (toolkit().headers() / "cccl").string()};
    if (nvrtc().version() >= std::pair(12, 9)) all.emplace_back("--no-cache");  // that needs a GPU
    return all;
  }
};

}  // namespace

std::unique_ptr<Toolchain> cuda_toolchain() {
  return std::make_unique<CudaToolchain>();
}

}  // namespace kevo::gpu
