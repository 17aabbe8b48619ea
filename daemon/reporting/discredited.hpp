#pragma once

#include <set>
#include <string>
#include <utility>

#include "store/archive.hpp"

namespace kevo {

/// The sources that failed a confirmation at some knob values. Their other variants still stand as
/// `ok`, but only because no one looked as closely.
class DiscreditedSources {
 public:
  /// Scans the problem's kernels.
  DiscreditedSources(const Archive& archive, const std::string& problem);

  /// Whether this is such a variant.
  bool taint(const KernelOutline& kernel, const Standing& standing) const;

 private:
  std::set<std::pair<Id, Id>> sources_;  ///< Each after its context.
};

}  // namespace kevo
