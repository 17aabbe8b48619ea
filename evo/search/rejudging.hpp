#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/search/archive_reader.hpp"

namespace kevo {

/// A walk through a problem's older kernels that have no verdict in the present context: the right
/// ones of each earlier context, fastest first, and then all the rest. It keeps only its place.
struct Rejudging {
  bool active = false;
  Timestamp began = 0;       ///< Later kernels are judged as they are made.
  std::vector<Id> contexts;  ///< Those still to walk through, the latest first.
  std::string after;         ///< Its place in the first of them, or with none, among all kernels.
  std::vector<Id> awaited;   ///< Handed out, and without a verdict yet.

  /// Takes a bounded number of look-ups, and so may give a kernel that has its verdict already.
  /// `queued` are on their way to the judge. Empty only when the walk is over.
  std::optional<Kernel> next(const std::string& problem, const Id& context,
                             const std::vector<Id>& queued, const ArchiveReader& archive);

 private:
  /// Empty at the end of an index.
  Id advance(const std::string& problem, const ArchiveReader& archive);
};

}  // namespace kevo
