#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "evo/evidence/standings.hpp"
#include "evo/types/idea.hpp"

namespace kevo {

/// Part of an index. `next` is the `after` of the following page, and empty at the end.
struct Page {
  std::vector<Id> ids;
  std::string next;
};

/// The search's read-only view of the archive: look-ups by key and pages of an index, never a scan.
class ArchiveReader {
 public:
  virtual ~ArchiveReader() = default;

  virtual std::optional<Kernel> kernel(const Id& id) const = 0;
  virtual std::optional<Idea> idea(const Id& id) const = 0;

  /// The kernel's latest screening, unless `Standings::objection` overrules that.
  virtual std::optional<Judgement> standing(const Id& context, const Id& kernel) const = 0;
  virtual std::shared_ptr<const Standings> standings(const std::string& problem,
                                                     const Id& context) const = 0;

  virtual Page newest_kernels(const std::string& problem, std::size_t limit,
                              const std::string& after) const = 0;
  /// Those that stand as `ok` and are not duplicates, by their unconfirmed time.
  virtual Page fastest_kernels(const std::string& problem, const Id& context, std::size_t limit,
                               const std::string& after) const = 0;
};

}  // namespace kevo
