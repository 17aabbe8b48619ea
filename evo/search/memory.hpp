#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/types/idea.hpp"
#include "evo/types/judgement.hpp"

namespace kevo {

/// Part of an index. `next` is the `after` of the following page, and empty at the end.
struct Page {
  std::vector<Id> ids;
  std::string next;
};

/// The search's read-only view of the archive: look-ups by key and pages of an index, never a scan.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual std::optional<Kernel> kernel(const Id& id) const = 0;
  virtual std::optional<Idea> idea(const Id& id) const = 0;
  virtual std::optional<Judgement> judgement(const Id& context, const Id& kernel) const = 0;

  virtual Page newest_kernels(const std::string& problem, std::size_t limit,
                              const std::string& after) const = 0;
  /// Those that stand as `ok` and are not duplicates, by their unconfirmed time.
  virtual Page fastest_kernels(const std::string& problem, const Id& context, std::size_t limit,
                               const std::string& after) const = 0;
};

}  // namespace kevo
