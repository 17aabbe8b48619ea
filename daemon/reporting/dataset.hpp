// Training data, in two steps so that it streams: one scan picks the rows, and the client then asks
// for a few at a time. Keep both off the loop's thread. docs/report.md lists the columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/archive.hpp"

namespace kevo::dataset {

/// A kernel passes if it meets every member that is set.
struct Selection {
  bool pairs = false;
  std::optional<Verdict> verdict;
  std::optional<Origin> origin;
  std::string model;
  Timestamp since = 0;
  /// Of a kernel over its parent; in a pair, of the chosen over the rejected.
  std::optional<double> min_gain;
};

/// The makings of one row.
struct Pick {
  Id context;
  Id kernel;
  Id better;  ///< In a pair, the sibling that is preferred to it.
};

/// Oldest first. A kernel is taken in the present context, or else in one where it was judged.
std::vector<Pick> pick_rows(const Archive& archive, const ProblemRecord& record,
                            const Selection& selection);

/// An array of flat objects, without the pairs whose difference is within noise. No value is null.
Json rows_for(const Archive& archive, const std::string& problem, const std::vector<Pick>& picks);

}  // namespace kevo::dataset
