#pragma once

#include <map>

#include "evo/search/search.hpp"

namespace kevo::simulation {

/// An archive in memory.
struct Records : ArchiveReader {
  std::map<Id, Kernel> kernels;
  std::map<Id, Idea> ideas;
  std::map<std::pair<Id, Id>, Judgement> judgements;  ///< By context and kernel.

  mutable std::map<Id, std::shared_ptr<Standings>> tables;  ///< By context.

  /// As the real archive does, keeps a kernel's first record and an idea's last.
  void keep(const Step& step);
  /// Against the fastest kernel so far.
  void confirm(const Id& context, const Kernel& kernel, const Confirmation& confirmation);

  std::optional<Kernel> kernel(const Id& id) const override;
  std::optional<Idea> idea(const Id& id) const override;
  std::optional<Judgement> standing(const Id& context, const Id& kernel) const override;
  std::shared_ptr<const Standings> standings(const std::string& problem,
                                             const Id& context) const override;
  /// Unlike the real archive's, these two sort all the records at every call.
  Page newest_kernels(const std::string& problem, std::size_t limit,
                      const std::string& after) const override;
  Page fastest_kernels(const std::string& problem, const Id& context, std::size_t limit,
                       const std::string& after) const override;
};

}  // namespace kevo::simulation
