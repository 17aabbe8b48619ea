// How a kernel, and a problem's champion, came to be what they are.
#include <algorithm>
#include <utility>

#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

constexpr int ancestors_per_page = 200;
constexpr Timestamp day_ms = 86'400'000;
constexpr std::size_t max_crownings = 1000;
constexpr int trend_points = 10;

std::optional<Kernel> first_parent(const Archive& archive, const Kernel& kernel) {
  return kernel.parents.empty() ? std::nullopt : archive.kernel(kernel.parents[0]);
}

/// Whether `ancestor` was only a stop on the way to `kernel`.
bool same_step(const Kernel& kernel, const Kernel& ancestor) {
  if (kernel.origin == Origin::tuner) return ancestor.origin == Origin::tuner;
  return ancestor.idea == kernel.idea && ancestor.repairs < kernel.repairs;
}

Json gain_between(const Json& before, const Json& after) {
  if (!before["time_ms"].is_number() || !after["time_ms"].is_number()) return nullptr;
  return before["time_ms"].get<double>() / after["time_ms"].get<double>();
}

/// Of the kernel that reigned at `moment`; `crownings` has the newest first.
std::optional<Confirmation> reigning(const Archive& archive, const ProblemRecord& record,
                                     const std::vector<Crowning>& crownings, Timestamp moment) {
  const auto found = std::ranges::find_if(
      crownings, [&](const Crowning& crowning) { return crowning.when <= moment; });
  if (found == crownings.end()) return std::nullopt;
  return archive.confirmation(record.context, found->kernel);
}

}  // namespace

Json lineage_view(const Archive& archive, const ProblemRecord& record, const Id& kernel) {
  Json steps = Json::array();
  std::optional<Kernel> at = archive.kernel(kernel);
  Json step = at ? kernel_view(archive, record, *at) : Json();
  for (int reads = 0; at && reads < ancestors_per_page; ++reads) {
    std::optional<Kernel> from = first_parent(archive, *at);
    while (from && same_step(*at, *from) && ++reads < ancestors_per_page) {
      from = first_parent(archive, *from);
    }
    Json before = from ? kernel_view(archive, record, *from) : Json();
    step["from"] = from ? Json(from->id) : Json();
    step["gain"] = from ? gain_between(before, step) : Json();
    steps.push_back(std::exchange(step, std::move(before)));
    at = std::move(from);
  }
  std::reverse(steps.begin(), steps.end());
  return {{"steps", steps}, {"next", at ? at->id : ""}};
}

Json day_gain_view(const Archive& archive, const ProblemRecord& record) {
  const auto crownings = archive.champions(record.name, record.context, max_crownings);
  const auto then = reigning(archive, record, crownings, wall_time() - day_ms);
  if (!then) return nullptr;
  const Confirmation now = archive.confirmation(record.context, crownings[0].kernel).value();
  return then->time_ms.value / now.time_ms.value;
}

Json trend_view(const Archive& archive, const ProblemRecord& record) {
  Json speedups = Json::array();
  const auto crownings = archive.champions(record.name, record.context, max_crownings);
  if (crownings.empty()) return speedups;
  const Timestamp end = wall_time();
  const Timestamp start = std::max(crownings.back().when, end - day_ms);
  for (int i = 0; i < trend_points; ++i) {
    const Timestamp moment = start + (end - start) * i / (trend_points - 1);
    const auto champion = reigning(archive, record, crownings, moment);
    speedups.push_back(champion ? champion->speedup.value : 0);
  }
  return speedups;
}

}  // namespace kevo::requests
