#include "evo/search/traits.hpp"

namespace kevo {
namespace {

constexpr std::int64_t kib = 1024;

int count_of(const Resources& resources, const std::string& instruction) {
  const auto found = resources.instructions.find(instruction);
  return found == resources.instructions.end() ? 0 : found->second;
}

/// 2 if the code has the newer kind of instruction, 1 if only the older, else 0.
int generation_of(const Resources& resources, const std::string& older, const std::string& newer) {
  if (count_of(resources, newer) > 0) return 2;
  return count_of(resources, older) > 0 ? 1 : 0;
}

Cell cuda_cell(const Resources& resources) {
  const int math = generation_of(resources, "mma", "wgmma");
  const int copies = generation_of(resources, "async_copy", "bulk_copy");
  int structure = resources.launches > 1 ? 1 : 0;
  if (resources.cluster_blocks > 1) structure = 2;
  const bool heavy = resources.shared_bytes > 48 * kib || resources.registers > 96;
  return {.row = 3 * math + copies, .column = 2 * structure + (heavy ? 1 : 0)};
}

Cell cpu_cell(const Resources& resources) {
  int width = generation_of(resources, "vector128", "vector256");
  if (count_of(resources, "vector512") > 0) width = 3;
  const std::int64_t buffers = resources.shared_bytes + resources.workspace_bytes;
  int size = buffers > kib ? 1 : 0;
  if (buffers > 32 * kib) size = 2;
  // A register-blocked inner loop shows as many multiply-adds in the code.
  const bool unrolled = count_of(resources, "fma") >= 12;
  return {.row = 2 * width + (unrolled ? 1 : 0),
          .column = 2 * size + (count_of(resources, "prefetch") > 0 ? 1 : 0)};
}

std::vector<std::string> product(const std::vector<std::string>& outer,
                                 const std::vector<std::string>& inner) {
  std::vector<std::string> labels;
  for (const std::string& first : outer) {
    for (const std::string& second : inner) labels.push_back(first + second);
  }
  return labels;
}

}  // namespace

Cell cell_of(const Resources& resources, Target target) {
  return target == Target::cuda ? cuda_cell(resources) : cpu_cell(resources);
}

std::vector<std::string> row_labels(Target target) {
  if (target == Target::cuda) return product({"fma", "mma", "wgmma"}, {"", "+cp.async", "+TMA"});
  return product({"scalar", "128-bit", "256-bit", "512-bit"}, {"", " unrolled"});
}

std::vector<std::string> column_labels(Target target) {
  if (target == Target::cuda) return product({"single", "staged", "cluster"}, {"", " heavy"});
  return product({"direct", "L1", "L2"}, {"", "+prefetch"});
}

std::string describe(Cell cell, Target target) {
  return row_labels(target).at(cell.row) + ", " + column_labels(target).at(cell.column);
}

}  // namespace kevo
