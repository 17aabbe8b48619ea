#include "gpu/judge/bottleneck.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/types/expression.hpp"
#include "gpu/judge/shapes.hpp"

namespace kevo::gpu {
namespace {

using Lines = std::vector<std::string>;

/// The fastest way to do arithmetic of this class, with units whose rate is not measured.
double flops_ceiling(Precision precision, const Environment& where) {
  const Ceilings& ceilings = where.ceilings;
  const int capability = where.compute_capability();
  if (precision == Precision::fp64) {
    const bool has_fp64_matrix_units = capability == 80 || capability == 90;
    return ceilings.fp64_flops * (has_fp64_matrix_units ? 2 : 1);
  }
  double matrix = ceilings.matrix_flops;
  // tcgen05 does 8192 operations a cycle, where the fp32 units do 256.
  if (capability >= 100 && capability < 120) matrix = std::max(matrix, 32 * ceilings.fp32_flops);
  if (precision == Precision::fp32) matrix /= 3;  // three products of split operands
  if (precision == Precision::fp8 && capability >= 89) matrix *= 2;
  return std::max(ceilings.fp32_flops, matrix);
}

double ms_for(double amount, double per_second) {
  return per_second > 0 ? 1e3 * amount / per_second : 0;
}

int count_of(const Resources& resources, const char* instruction) {
  const auto found = resources.instructions.find(instruction);
  return found == resources.instructions.end() ? 0 : found->second;
}

Lines gpu_suspects(const Resources& used, const Problem& problem, const Environment& environment,
                   bool memory_bound) {
  const auto has = [&](const char* instruction) { return count_of(used, instruction) > 0; };
  const bool copies = has("async_copy") || has("bulk_copy");
  Lines suspects;
  if (used.spill_bytes > 0) {
    suspects.push_back(fmt::format("{} bytes a thread live in local memory", used.spill_bytes));
  }
  if (used.blocks < environment.multiprocessors) {
    suspects.push_back(fmt::format("{} blocks cannot fill {} multiprocessors", used.blocks,
                                   environment.multiprocessors));
  }
  if (has("fp64") && problem.precision != Precision::fp64) suspects.emplace_back("fp64 arithmetic");
  if (memory_bound) {
    if (!has("wide_global_load") && !copies) suspects.emplace_back("loads narrower than 16 bytes");
    if (used.occupancy < 0.25 && !copies) suspects.emplace_back("too few loads in flight");
    suspects.emplace_back("moving more than the minimum, such as an input read twice");
  } else if (!has("mma") && !has("wgmma") && problem.precision != Precision::fp64) {
    suspects.emplace_back("the matrix units are unused");
  } else {
    if (!has("wgmma") && environment.architecture == "sm_90a") {
      suspects.emplace_back("mma.sync cannot reach wgmma's rate");
    }
    suspects.emplace_back(copies ? "the matrix units wait for data or for the epilogue"
                                 : "loads do not overlap arithmetic");
  }
  return suspects;
}

Lines cpu_suspects(const Resources& used, const Environment& environment, bool memory_bound) {
  const int wide = count_of(used, "vector256") + count_of(used, "vector512");
  Lines suspects;
  if (wide + count_of(used, "vector128") == 0) {
    suspects.emplace_back("the arithmetic is not vectorised");
  } else if (wide == 0 && environment.features.find("avx") != std::string::npos) {
    suspects.emplace_back("only 128-bit vectors");
  }
  suspects.emplace_back(memory_bound ? "more passes or instructions an element than it needs"
                                     : "too few independent accumulators, or tiles that miss L1");
  if (count_of(used, "call") > 0) suspects.emplace_back("function calls, if in an inner loop");
  return suspects;
}

std::string resources_line(const Resources& used) {
  return fmt::format(
      "{} launch{}, the largest {} blocks of {} threads{}; {} registers, {} bytes of shared "
      "memory, occupancy {:.0f}%, workspace {} bytes.",
      used.launches, used.launches == 1 ? "" : "es", used.blocks, used.block_threads,
      used.cluster_blocks > 1 ? fmt::format(" in clusters of {}", used.cluster_blocks) : "",
      used.registers, used.shared_bytes, 100 * used.occupancy, used.workspace_bytes);
}

template <class Map>
std::string listed(const Map& values) {
  Lines items;
  for (const auto& [name, value] : values) {
    items.push_back(fmt::format("{} {:.4g}", name, static_cast<double>(value)));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string floor_line(const Measurement& measured, bool memory_bound) {
  const double work = memory_bound ? measured.bytes : measured.flops;
  const char* unit = memory_bound ? "GB/s" : "GFLOP/s";
  if (measured.floor_ms == 0) {
    return fmt::format("{:.4g} ms, at {:.4g} {}. The floor is not known.", measured.time_ms,
                       work / measured.time_ms / 1e6, unit);
  }
  return fmt::format(
      "{:.4g} ms, {:.0f}% of the ceiling. The floor is {:.4g} ms, set by {}: it does {:.4g} of a "
      "possible {:.4g} {}.",
      measured.time_ms, 100 * measured.share_of_ceiling(), measured.floor_ms,
      memory_bound ? "memory" : "arithmetic", work / measured.time_ms / 1e6,
      work / measured.floor_ms / 1e6, unit);
}

std::string digest_of(const Measurement& measured, const Problem& problem,
                      const Environment& environment, bool memory_bound) {
  const Resources& used = measured.resources;
  Lines lines{floor_line(measured, memory_bound)};
  if (measured.below_floor) {
    lines.emplace_back("Distrust this time unless the operation reads only part of its inputs.");
  } else if (measured.share_of_ceiling() >= 0.9) {
    lines.emplace_back("It is near the floor: little is left to gain.");
  } else {
    if (problem.flops.empty() && measured.floor_ms > 0) {
      lines.emplace_back("That floor counts no arithmetic, as the problem gives no `flops`.");
    }
    const Lines suspects = problem.target == Target::cuda
                               ? gpu_suspects(used, problem, environment, memory_bound)
                               : cpu_suspects(used, environment, memory_bound);
    lines.push_back(fmt::format("Likely bottleneck: {}.", fmt::join(suspects, "; ")));
  }
  if (problem.target == Target::cuda) lines.push_back(resources_line(used));
  if (!used.compiler_notes.empty()) lines.push_back("The compiler notes: " + used.compiler_notes);
  if (!used.instructions.empty()) {
    lines.push_back("Instructions in the code: " + listed(used.instructions) + ".");
  }
  if (!measured.counters.empty()) lines.push_back("Profiled: " + listed(measured.counters) + ".");
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace

void explain_measurement(Measurement& measurement, const Problem& problem,
                         const Environment& environment,
                         std::initializer_list<double> other_times_ms) {
  double total_weight = 0;
  for (const Case& each : problem.cases) total_weight += each.weight;
  measurement.bytes = measurement.flops = 0;
  for (const Case& each : problem.cases) {
    const double share = each.weight / total_weight;
    measurement.bytes += share * bytes_moved(problem, each);
    measurement.flops += share * flops_of(problem, each);
  }
  const Ceilings& ceilings = environment.ceilings;
  const double memory_ms = ms_for(measurement.bytes, ceilings.bytes);
  const double arithmetic_ms =
      ms_for(measurement.flops, flops_ceiling(problem.precision, environment));
  measurement.floor_ms = floor_under(
      floor_under(std::max(memory_ms, arithmetic_ms), {measurement.time_ms}), other_times_ms);
  // Written lines may still be in L2 at the end, and reading alone is quicker than a copy.
  const double unavoidable = measurement.bytes - static_cast<double>(environment.l2_bytes);
  measurement.below_floor = measurement.time_ms < 0.75 * ms_for(unavoidable, ceilings.bytes);
  measurement.digest = digest_of(measurement, problem, environment, memory_ms >= arithmetic_ms);
}

}  // namespace kevo::gpu
