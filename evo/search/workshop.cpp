#include "evo/search/workshop.hpp"

#include <fmt/format.h>

#include "util/error.hpp"

namespace kevo {

Campaign* Workshop::entered(const std::string& problem) {
  return assignments.contains(problem) ? &saved.campaigns.at(problem).back() : nullptr;
}

Campaign& Workshop::campaign(const std::string& problem) {
  Campaign* found = entered(problem);
  if (found == nullptr) {
    throw Error(fmt::format("'{0}' is not being searched; run `kevo add {0}` first", problem));
  }
  return *found;
}

Kernel Workshop::kernel(const Id& id) const {
  std::optional<Kernel> found = memory.kernel(id);
  if (!found) throw Error(fmt::format("the archive lacks kernel {}; run `kevo verify`", id));
  return std::move(*found);
}

Kernel Workshop::parent(const Id& id) const {
  return id.empty() ? Kernel{.origin = Origin::reference} : kernel(id);
}

std::optional<Measurement> Workshop::measurement(const Campaign& campaign, const Id& kernel) const {
  if (kernel.empty()) return std::nullopt;
  const std::optional<Judgement> judgement = memory.judgement(campaign.context, kernel);
  return judgement ? judgement->measurement : std::nullopt;
}

Id Workshop::new_id(const std::string& problem, Timestamp now) {
  return id_of({problem, std::to_string(now), std::to_string(saved.random.next())});
}

}  // namespace kevo
