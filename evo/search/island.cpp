#include "evo/search/island.hpp"

#include <algorithm>
#include <cmath>

#include "evo/search/parameters.hpp"

namespace kevo {

Member member_of(const Kernel& kernel, const Measurement& measurement, Target target) {
  return {.kernel = kernel.id,
          .source = source_id(kernel),
          .time_ms = measurement.time_ms,
          .cell = cell_of(measurement.resources, target),
          .home = kernel.island};
}

bool Island::admit(const Member& member) {
  const auto is_rival = [&](const Member& elite) {
    return elite.cell == member.cell || elite.source == member.source;
  };
  Member entrant = member;
  for (const Member& elite : elites) {
    if (is_rival(elite) && elite.time_ms <= member.time_ms) return false;
    if (elite.source == member.source) entrant.children = elite.children;
  }
  std::erase_if(elites, is_rival);
  elites.insert(std::ranges::upper_bound(elites, entrant.time_ms, {}, &Member::time_ms), entrant);
  return true;
}

bool Island::holds(const Id& source) const {
  return std::ranges::count(elites, source, &Member::source) != 0;
}

bool Island::is_occupied(Cell cell) const {
  return std::ranges::count(elites, cell, &Member::cell) != 0;
}

bool Island::has_row(int row) const {
  return std::ranges::any_of(elites, [&](const Member& elite) { return elite.cell.row == row; });
}

void Island::protect(const Id& lineage, const Member& founder) {
  if (std::ranges::count(protected_lineages, lineage, &ProtectedLineage::id) != 0) {
    offer_to_lineage(lineage, founder);
    return;
  }
  protected_lineages.push_back(
      {.id = lineage, .best = founder, .tries = search_parameters.protected_steps});
  if (protected_lineages.size() <= search_parameters.protected_lineages) return;
  protected_lineages.erase(
      std::ranges::max_element(protected_lineages, {}, [](const ProtectedLineage& young) {
        return std::pair(young.tries == 0, young.best.time_ms);
      }));
}

void Island::offer_to_lineage(const Id& lineage, const Member& member) {
  for (ProtectedLineage& young : protected_lineages) {
    const bool is_variant = young.best.source == member.source;
    if ((young.id != lineage && !is_variant) || member.time_ms >= young.best.time_ms) continue;
    if (!is_variant && young.best.time_ms > search_parameters.renewing_gain * member.time_ms) {
      young.tries = search_parameters.protected_steps;
    }
    young.best = member;
  }
}

const ProtectedLineage* Island::lineage_of(const Id& source) const {
  const auto found = std::ranges::find_if(protected_lineages, [&](const ProtectedLineage& young) {
    return young.best.source == source;
  });
  return found == protected_lineages.end() ? nullptr : &*found;
}

Member Island::choose_parent(Random& random) const {
  std::vector<double> weights;
  double for_rank = 1;
  for (const Member& elite : elites) {
    const double speed = elites.front().time_ms / elite.time_ms;
    const double wear = 1 + elite.children * elite.children / 4.0;
    weights.push_back(for_rank * speed * speed / wear);
    for_rank /= search_parameters.rank_ratio;
  }
  return elites[random.weighted(weights)];
}

ProtectedLineage* Island::choose_protected() {
  ProtectedLineage* chosen = nullptr;
  for (ProtectedLineage& young : protected_lineages) {
    const bool leads = young.best.time_ms <= elites.front().time_ms;
    if (young.tries == 0 || leads) continue;
    if (chosen == nullptr ||
        young.tries / young.best.time_ms > chosen->tries / chosen->best.time_ms) {
      chosen = &young;
    }
  }
  return chosen;
}

void Island::count_child(const Id& source) {
  for (Member& elite : elites) {
    if (elite.source == source) ++elite.children;
  }
}

}  // namespace kevo
