#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evo/search/backoff.hpp"
#include "evo/search/initial_round.hpp"
#include "evo/search/island.hpp"
#include "evo/search/rejudging.hpp"
#include "evo/search/shortlist.hpp"
#include "evo/search/tuning_queue.hpp"

namespace kevo {

/// An idea, and the source that it was tried on.
struct IdeaTrial {
  Id idea;
  Id source;
};

/// A kernel that failed while no model was there to repair it.
struct DeferredRepair {
  Id kernel;
  int repairs = 0;
  std::string feedback;
};

/// The search on one problem in one context. Every list in it is bounded.
struct ProblemSearch {
  Id context;
  Target target = Target::cuda;
  bool seeded = true;
  std::vector<Id> seeds;  ///< Those already handed out.
  Id awaited_reference;   ///< Set until generation 0 has a verdict.
  std::optional<Member> reference;
  double floor_ms = 0;
  InitialRound initial_round;
  Rejudging rejudging;

  std::vector<Island> islands;
  int strategies_used = 0;
  std::map<int, int> steps_by_row;    ///< Of the grid: the attention that each approach has had.
  std::vector<Shortlist> shortlists;  ///< Overall, and then for each case if there are several.
  int revision = -1;  ///< Of the Standings that the islands and shortlists have followed.
  TuningQueue tuning;

  std::vector<IdeaTrial> trials;      ///< The latest.
  std::vector<std::string> mistakes;  ///< What the judge told the latest failures.
  std::vector<Id> returning;          ///< Elites of the last context, not yet judged in this one.
  std::vector<DeferredRepair> deferred_repairs;
  int barren_replies = 0;  ///< Replies in a row that held no new idea.
  Timestamp last_barren = 0;
  GainRecord gains;

  /// The fastest verified kernel.
  std::optional<Member> best() const;
  /// The island that holds it, and of several, the one that bred it.
  std::size_t leader() const;
  /// From 1 far above the hardware's floor down to a trickle at it.
  double headroom() const;

  /// Adds or merges islands until there are `count`.
  void resize(std::size_t count);
  /// Before a step: a stalled island is sent the others' best, and a stale one gets a new strategy
  /// and, unless it leads, starts again from any generation 0 and the most neglected approach.
  void refresh(std::size_t island, Timestamp now);
  void shortlist(const Member& member, const Measurement& measurement, const Standings& standings);
};

}  // namespace kevo
