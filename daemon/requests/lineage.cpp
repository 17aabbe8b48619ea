// How a kernel, and a problem's champion, came to be what they are.
#include <algorithm>

#include "daemon/requests/views.hpp"

namespace kevo::requests {
namespace {

constexpr int ancestors_per_page = 200;
constexpr Timestamp day_ms = 86'400'000;
constexpr int trend_points = 10;

std::optional<Kernel> first_parent(const Archive& archive, const Kernel& kernel) {
  return kernel.parents.empty() ? std::nullopt : archive.kernel(kernel.parents[0]);
}

/// Whether `ancestor` was only a stop on the way to `kernel`.
bool same_step(const Kernel& kernel, const Kernel& ancestor) {
  if (kernel.origin == Origin::tuner) return ancestor.origin == Origin::tuner;
  return ancestor.idea == kernel.idea && ancestor.repairs < kernel.repairs;
}

/// Of the kernel that was the fastest at `moment`, among those that still stand.
const Confirmation* fastest_at(const Standings& standings, Timestamp moment) {
  const Confirmation* found = nullptr;
  for (const auto& [kernel, when] : standings.promotions()) {
    const Evidence* evidence = standings.confirmed(kernel);
    if (when <= moment && evidence != nullptr) found = &*evidence->confirmation;
  }
  return found;
}

}  // namespace

api::Lineage lineage_of(const Archive& archive, const ProblemRecord& record, const Id& kernel) {
  std::vector<api::LineageStep> steps;
  std::optional<Kernel> at = archive.kernel(kernel);
  api::KernelRow row = kernel_row(archive, record, at.value());
  for (int reads = 0; at && reads < ancestors_per_page; ++reads) {
    std::optional<Kernel> from = first_parent(archive, *at);
    while (from && same_step(*at, *from) && ++reads < ancestors_per_page) {
      from = first_parent(archive, *from);
    }
    api::KernelRow before = from ? kernel_row(archive, record, *from) : api::KernelRow{};
    steps.push_back({row, if_set(before.id), gain_between(before, row)});
    row = std::move(before);
    at = std::move(from);
  }
  std::ranges::reverse(steps);
  return {steps, row.id};
}

std::optional<double> day_gain(const Archive& archive, const ProblemRecord& record) {
  const auto standings = archive.standings(record);
  const auto then = fastest_at(*standings, wall_time() - day_ms);
  const Evidence* now = standings->confirmed(standings->champion());
  if (then == nullptr || now == nullptr) return std::nullopt;
  return then->time_ms.value / now->confirmation->time_ms.value;
}

std::vector<double> day_trend(const Archive& archive, const ProblemRecord& record) {
  std::vector<double> speedups;
  const auto standings = archive.standings(record);
  if (standings->promotions().empty()) return speedups;
  const Timestamp end = wall_time();
  const Timestamp start = std::max(standings->promotions().front().when, end - day_ms);
  for (int i = 0; i < trend_points; ++i) {
    const Timestamp moment = start + (end - start) * i / (trend_points - 1);
    const auto champion = fastest_at(*standings, moment);
    speedups.push_back(champion ? champion->speedup.value : 0);
  }
  return speedups;
}

}  // namespace kevo::requests
