#pragma once

#include <vector>

#include "evo/evidence/evidence.hpp"
#include "evo/search/traits.hpp"
#include "evo/tuning/random.hpp"

namespace kevo {

/// A reference to a verified kernel.
struct Member {
  Id kernel;
  Id source;
  double time_ms = 0;
  Cell cell;
  int home = 0;      ///< The island that bred it.
  int children = 0;  ///< Steps that took this source as their parent.
};

Member member_of(const Kernel& kernel, const Measurement& measurement, Target target);

/// A new approach, and the steps it is owed before it must compete.
struct ProtectedLineage {
  Id id;
  Member best;
  int tries = 0;
};

/// A MAP-Elites grid, and the new approaches that are protected beside it.
struct Island {
  std::vector<Member> elites;  ///< Fastest first; at most one for a cell, and one for a source.
  std::vector<ProtectedLineage> protected_lineages;
  int strategy = 0;               ///< Counts through the target's strategies, round and round.
  double steps_without_gain = 0;  ///< Counted by outcomes, so steps in flight do not make it stale.
  int reseedings = 0;
  Timestamp reseeded = 0;

  /// Takes it in if it beats both its cell's holder and the other variant of its source.
  bool admit(const Member& member);
  bool holds(const Id& source) const;
  bool is_occupied(Cell cell) const;
  bool has_row(int row) const;

  /// Starts a protected lineage. If there are too many, the slowest goes.
  void protect(const Id& lineage, const Member& founder);
  /// Offers a descendant to its lineage, or a knob variant to the lineage that holds its source.
  /// A clear gain earns the lineage further tries.
  void offer_to_lineage(const Id& lineage, const Member& member);
  /// The lineage whose best has this source, if there is one.
  const ProtectedLineage* lineage_of(const Id& source) const;

  /// Favours the fast and the seldom tried. The island must not be empty.
  Member choose_parent(Random& random) const;
  /// The protected lineage most worth a try; null if none is owed one.
  ProtectedLineage* choose_protected();
  void count_child(const Id& source);
};

}  // namespace kevo
