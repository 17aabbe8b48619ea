// Checks an archive against itself: checksums, hashes, links, indexes and counters.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "store/archive.hpp"

namespace kevo {

/// An entry of an index, or a counter, that the records show to be wrong.
struct Repair {
  std::string key;
  std::optional<std::string> found;
  std::optional<std::string> right;
};

struct IntegrityReport {
  std::int64_t kernels = 0;
  std::int64_t ideas = 0;
  std::int64_t replies = 0;
  std::int64_t judgements = 0;
  std::int64_t damage = 0;          ///< Faults that nothing in the archive can repair.
  std::vector<Repair> repairs;      ///< The other faults.
  std::vector<std::string> faults;  ///< The first few of both kinds, in words.

  bool clean() const { return damage == 0 && repairs.empty(); }
};

/// Reads all of a snapshot, so the search may go on. Throws only if it is told to stop.
IntegrityReport check_integrity(const Archive& archive, const std::stop_token& stop = {});

/// As with a Batch, no other may be at work. Skips what has changed since the check, and returns
/// how many it made.
std::int64_t apply_repairs(Archive& archive, const std::vector<Repair>& repairs);

}  // namespace kevo
