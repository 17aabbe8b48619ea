#pragma once

#include <cstddef>

namespace kevo {

/// What the search chooses by, beside the user's SearchSettings. The limits on spending are in
/// backoff.cpp and tuning_queue.cpp.
struct SearchParameters {
  /// A smaller speed-up is noise. It earns a model no credit, and ends no stall or backoff.
  double clear_gain = 1.01;
  /// An idea that gained this much has worked, so it may be tried again on its parent's
  /// descendants.
  double working_gain = 1.02;

  /// Rounds of first kernels that follow each other at once. Later ones wait, or a model that
  /// cannot write the kernel would spend the budget on nothing.
  int eager_rounds = 4;
  /// With another kernel to build on, a port gets this many rounds, and none if that kernel is
  /// within `near_baseline` of the baseline's time.
  int port_rounds = 2;
  double near_baseline = 1.1;

  /// The floor is an estimate, so a part of a workload is taken to have this share left to win.
  double least_to_win = 0.015;
  /// The share of idle time that old kernels get, while there is tuning to do as well.
  double rejudging_share = 0.25;

  /// An idea repeats another if their words are this alike, or if they are related and their first
  /// sentences are this alike. Set high: dropping a new idea loses more than paying for an old one.
  double repeat_likeness = 0.7;
  double related_likeness = 0.5;

  /// How often a step goes straight to the best kernel, while that is a recent gain. It is recent
  /// until its island has had `recent_steps` without a gain, or it has been the parent of as many.
  double exploit_share = 0.8;
  int recent_steps = 2;
  /// Of the other steps, the island with the best kernel gets this many times another's share.
  double leader_weight = 2;
  /// Each elite of an island is this many times less likely to be a parent than the next faster.
  double rank_ratio = 3;
  /// How often a step asks for new designs, and not for changes to its parent.
  double fresh_share = 1.0 / 7;
  /// The categories that a prompt for ideas suggests, drawn at random.
  std::size_t suggested_categories = 2;

  /// After this many steps without a gain, an island takes in the other islands' best kernels.
  int steps_to_migration = 3;
  /// After this many, it gets a new strategy, and starts again unless it leads.
  int steps_to_reseeding = 6;

  /// A new design is protected if it is within this factor of its island's best time.
  double hopeless_lag = 5;
  std::size_t protected_lineages = 4;  ///< On each island.
  int protected_steps = 2;             ///< Owed at first, and again after each `renewing_gain`.
  double renewing_gain = 1.1;
  double protected_share = 0.5;  ///< Of an island's steps, while it owes any.

  /// A model's record fades by this factor with each reply.
  double fading = 0.99;
  /// A model is taken to be average until it has cost about this many replies.
  double prior_replies = 8;
  /// The bounds on a model's share of the prompts, where the average is 1.
  double min_model_weight = 0.15;
  double max_model_weight = 6;

  /// A confirmation is dear, so a kernel's screening must lead the champion's by this factor.
  double overall_lead = 1.005;
  /// A kernel of its own for one case adds to the export, and so must gain more.
  double case_lead = 1.05;
};

inline constexpr SearchParameters search_parameters;

}  // namespace kevo
