#include "evo/search/island.hpp"

#include <algorithm>
#include <cmath>

namespace kevo {
namespace {

constexpr std::size_t nursery_places = 4;
constexpr int first_tries = 2;
constexpr double gain_worth_more_tries = 1.1;

}  // namespace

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

void Island::expel(const Id& source) {
  std::erase_if(elites, [&](const Member& elite) { return elite.source == source; });
  std::erase_if(nursery, [&](const YoungLineage& young) { return young.best.source == source; });
}

void Island::protect(const Id& lineage, const Member& founder) {
  if (std::ranges::count(nursery, lineage, &YoungLineage::id) != 0) {
    nurture(lineage, founder);
    return;
  }
  nursery.push_back({.id = lineage, .best = founder, .tries = first_tries});
  if (nursery.size() <= nursery_places) return;
  nursery.erase(std::ranges::max_element(nursery, {}, [](const YoungLineage& young) {
    return std::pair(young.tries == 0, young.best.time_ms);
  }));
}

void Island::nurture(const Id& lineage, const Member& member) {
  for (YoungLineage& young : nursery) {
    const bool is_variant = young.best.source == member.source;
    if ((young.id != lineage && !is_variant) || member.time_ms >= young.best.time_ms) continue;
    if (!is_variant && young.best.time_ms > gain_worth_more_tries * member.time_ms) {
      young.tries = first_tries;
    }
    young.best = member;
  }
}

const YoungLineage* Island::lineage_of(const Id& source) const {
  const auto found = std::ranges::find_if(
      nursery, [&](const YoungLineage& young) { return young.best.source == source; });
  return found == nursery.end() ? nullptr : &*found;
}

Member Island::choose_parent(Random& random) const {
  std::vector<double> weights;
  double for_rank = 1;
  for (const Member& elite : elites) {
    const double speed = elites.front().time_ms / elite.time_ms;
    const double wear = 1 + elite.children * elite.children / 4.0;
    weights.push_back(for_rank * speed * speed / wear);
    for_rank /= 3;
  }
  return elites[random.weighted(weights)];
}

YoungLineage* Island::choose_young() {
  YoungLineage* chosen = nullptr;
  for (YoungLineage& young : nursery) {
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
