#pragma once

#include <optional>
#include <vector>

#include "evo/tuning/tuner.hpp"
#include "evo/types/kernel.hpp"

namespace kevo {

/// The tuning of one source.
struct TuningJob {
  Id source;
  Id kernel;  ///< Its first verified variant: the parent of the others.
  Tuner tuner;
  double best_ms = 0;
  bool young = false;    ///< A new approach or a starting point, owed a tuning however slow it is.
  double last_gain = 0;  ///< The effort spent when it last got clearly faster.

  /// In evaluations. A failed setting seldom reaches the device, so it counts for little.
  double effort() const;
};

/// Shares device time among a problem's sources: the nearer the best, the more.
struct TuningQueue {
  std::vector<TuningJob> jobs;
  bool unhurried = false;  ///< No model is at work, so tuning is all there is to do.

  /// Starts on a verified kernel's source, unless it has no choice of knobs or is here already.
  /// If the queue is full, a job that is done makes room, or else the least promising one.
  /// `best_ms` is the problem's best time.
  void open(const Kernel& kernel, double time_ms, bool young, double best_ms);
  /// No time means that the variant failed.
  void record(const Kernel& kernel, std::optional<double> time_ms);

  /// The job furthest behind its allowance, given the problem's best time; null if all are done.
  TuningJob* most_deserving(double best_ms);
};

}  // namespace kevo
