// kevo-runner: the process in which untrusted host code runs. See runner_manifest.hpp.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <exception>

#include "gpu/contract/units.hpp"
#include "gpu/runner/repeating.hpp"
#include "gpu/sandbox/confinement.hpp"
#include "gpu/sandbox/runner_manifest.hpp"
#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

constexpr std::size_t guard_bytes = std::size_t{16} << 20U;

RunnerManifest manifest;
std::array<char*, RunnerManifest::max_regions> region_starts;
Repeater* repeater = nullptr;  // its thread never ends, so it is never freed

char* map_between_guards(const RunnerManifest::Region& region, int descriptor) {
  void* reserved = mmap(nullptr, region.bytes + 2 * guard_bytes, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED) throw_system_error("cannot reserve memory");
  void* start = mmap(static_cast<char*>(reserved) + guard_bytes, region.bytes,
                     region.writable ? PROT_READ | PROT_WRITE : PROT_READ,
                     MAP_SHARED | MAP_FIXED | (manifest.repeats ? 0 : MAP_POPULATE), descriptor, 0);
  if (start == MAP_FAILED) throw_system_error("cannot map a tensor");
  return static_cast<char*>(start);
}

void map_regions() {
  for (int i = 0; i < manifest.region_count; ++i) {
    const Descriptor file(RunnerManifest::first_region_descriptor + i);
    if (manifest.regions[i].bytes == 0) continue;
    region_starts[i] = map_between_guards(manifest.regions[i], file.get());
    const char* data = region_starts[i] + manifest.regions[i].data_offset;
    std::memcpy(manifest.args + i * sizeof data, static_cast<const void*>(&data), sizeof data);
  }
}

/// Says which tensor the faulting address belongs to. The fault then repeats, and is fatal.
void explain_fault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const auto* address = static_cast<const char*>(info->si_addr);
  for (int i = 0; i < manifest.region_count; ++i) {
    const auto& [name, bytes, data_offset, data_bytes, writable] = manifest.regions[i];
    const char* start = region_starts[i];
    if (start == nullptr) continue;
    if (address < start - guard_bytes || address >= start + bytes + guard_bytes) continue;
    const char* data = start + data_offset;
    if (address < start) {
      dprintf(STDERR_FILENO, "it touched memory %td bytes before %s", data - address, name);
    } else if (address >= start + bytes) {
      dprintf(STDERR_FILENO, "it touched memory %td bytes past the end of %s",
              address - data - data_bytes, name);
    } else {
      dprintf(STDERR_FILENO, "it wrote to the read-only input %s", name);
    }
  }
  if (info->si_code == SI_KERNEL) {
    dprintf(STDERR_FILENO, "a wild pointer, or an aligned vector access to an unaligned address");
  }
}

void set_up() {
  const Descriptor file(RunnerManifest::manifest_descriptor);
  if (pread(file.get(), &manifest, sizeof manifest, 0) != sizeof manifest) {
    throw Error("kevo-runner is started by kevod's workers only");
  }
  map_regions();
  struct sigaction action{};
  action.sa_sigaction = explain_fault;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  sigaction(SIGSEGV, &action, nullptr);
  limit_resources({.memory_bytes = manifest.memory_bytes, .file_bytes = 1U << 16U});
  if (manifest.confined) restrict_files(system_libraries(), {});
  if (manifest.repeats) repeater = new Repeater(manifest.confined);
  if (manifest.confined) allow_only_computing(Phase::loading);
}

[[noreturn]] void repeat_steps(Entry entry, Entry prepare) {
  auto& step = *reinterpret_cast<RepeatStep*>(region_starts[0]);
  while (true) {
    kill(getpid(), SIGSTOP);
    repeater->run(step, std::span(region_starts).subspan(1), step.preparing ? prepare : entry);
  }
}

int run_library() {
  const pid_t self = getpid();
  kill(self, SIGSTOP);
  const Descriptor file(RunnerManifest::library_descriptor);
  void* library = dlopen(file.path().c_str(), RTLD_NOW);
  void* symbol = library != nullptr ? dlsym(library, manifest.entry) : nullptr;
  if (symbol == nullptr) {
    dprintf(STDERR_FILENO, "it does not load: %s", dlerror());
    return 1;
  }
  if (manifest.confined) allow_only_computing(Phase::running);
  const auto entry = reinterpret_cast<Entry>(symbol);
  if (manifest.repeats)
    repeat_steps(entry, reinterpret_cast<Entry>(dlsym(library, prepare_symbol)));
  if (manifest.rehearses) entry(manifest.args);
  kill(self, SIGSTOP);
  entry(manifest.args);
  kill(self, SIGSTOP);
  _exit(0);
}

}  // namespace
}  // namespace kevo::gpu

int main() {  // NOLINT(bugprone-exception-escape): the worker sees the abort
  try {
    kevo::gpu::set_up();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return kevo::gpu::run_library();
}
