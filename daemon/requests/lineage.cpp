#include <algorithm>

#include "daemon/requests/views.hpp"
#include "evo/vocabulary/json_codec.hpp"

namespace kevo::requests {
namespace {

constexpr int ancestors_per_page = 200;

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

}  // namespace kevo::requests
