#include "gpu/cpu/processor.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <vector>

#include "gpu/judge/statistics.hpp"
#include "util/files.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

std::size_t l2_bytes() {
  const long known = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return known > 0 ? known : 1U << 20U;
}

std::string cpuinfo_field(std::string_view cpuinfo, std::string_view name) {
  for (const std::string_view line : split(cpuinfo, '\n')) {
    if (line.starts_with(name)) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return {};
}

std::string vector_features(std::string_view flags) {
  std::vector<std::string_view> found;
  for (const auto* feature : {"sse4_2", "avx", "avx2", "fma", "f16c", "avx512f", "avx512bw",
                              "avx512_vnni", "avx512_bf16", "asimd", "sve"}) {
    if (mentions(flags, feature)) found.emplace_back(feature);
  }
  return fmt::format("{}", fmt::join(found, " "));
}

/// The best of many short tries, since other work can only slow one. `work` returns its amount.
template <class Work>
double best_rate(Work work) {
  double best = 0;
  for (int i = 0; i < 20; ++i) {
    const auto start = Clock::now();
    const double amount = work();
    best = std::max(best, 1e3 * amount / ms_since(start));
  }
  return best;
}

using Floats128 = float __attribute__((vector_size(16)));
using Floats256 = float __attribute__((vector_size(32)));
using Floats512 = float __attribute__((vector_size(64)));

/// Independent multiply-adds that stay in registers. Returns the operations done.
template <class Vector>
[[gnu::always_inline]] inline double multiply_adds() {
  constexpr int chains = 12;
  constexpr int steps = 100'000;
  volatile float seed = 0.5F;
  const Vector factor = Vector{} + seed;
  Vector sums[chains];
  for (Vector& sum : sums) sum = Vector{} + seed;
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums) seed = sum[0];
  return 2.0 * chains * steps * sizeof(Vector) / sizeof(float);
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] double multiply_adds_512() {
  return multiply_adds<Floats512>();
}
[[gnu::target("avx2,fma")]] double multiply_adds_256() {
  return multiply_adds<Floats256>();
}
#endif

double widest_multiply_adds() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return multiply_adds_512();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return multiply_adds_256();
#endif
  return multiply_adds<Floats128>();
}

/// Too large for L2, like the tensors of a timed run.
double copy_rate() {
  const std::vector<char> source(4 * l2_bytes(), 1);
  std::vector<char> target(source.size());
  return best_rate([&] {
    std::memcpy(target.data(), source.data(), source.size());
    asm volatile("" : : "r"(target.data()) : "memory");
    return 2.0 * static_cast<double>(source.size());
  });
}

/// What Runner::call measures for a child that does nothing.
double stop_and_continue_ms() {
  const OneCore pinned;
  const pid_t id = fork();
  if (id == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (true) raise(SIGSTOP);
  }
  const Process child(id);
  waitpid(id, nullptr, WUNTRACED);
  std::vector<double> samples(21);
  for (double& ms : samples) {
    const auto start = Clock::now();
    kill(id, SIGCONT);
    waitpid(id, nullptr, WUNTRACED);
    ms = ms_since(start);
  }
  return median(samples);
}

}  // namespace

std::int64_t memory_bytes() {
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

Environment describe_processor() {
  const std::string cpuinfo = read_file("/proc/cpuinfo");
  const std::string model = cpuinfo_field(cpuinfo, "model name");
  const double flops = best_rate(widest_multiply_adds);
  return {.target = Target::cpu,
          .device = model.empty() ? "CPU" : model,
          .features =
              vector_features(cpuinfo_field(cpuinfo, "flags") + cpuinfo_field(cpuinfo, "Features")),
          .multiprocessors = 1,
          .memory_bytes = memory_bytes(),
          .l2_bytes = static_cast<std::int64_t>(l2_bytes()),
          .ceilings = {.bytes = copy_rate(), .fp32_flops = flops, .fp64_flops = flops / 2},
          .timer_overhead_ms = stop_and_continue_ms()};
}

void evict_private_caches() {
  static std::vector<unsigned char> filler(2 * l2_bytes());
  // Not memset, which may write past the caches.
  volatile unsigned char* lines = filler.data();
  for (std::size_t at = 0; at < filler.size(); at += 64) lines[at] = 1;
}

OneCore::OneCore() {
  sched_getaffinity(0, sizeof before_, &before_);
  cpu_set_t here{};
  CPU_SET(sched_getcpu(), &here);
  sched_setaffinity(0, sizeof here, &here);
}

OneCore::~OneCore() {
  sched_setaffinity(0, sizeof before_, &before_);
}

}  // namespace kevo::gpu
