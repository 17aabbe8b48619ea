#pragma once

#include <map>

#include "evo/search/search.hpp"

namespace kevo::simulation {

/// An archive in memory.
struct Records : Memory {
  std::map<Id, Kernel> kernels;
  std::map<Id, Idea> ideas;
  std::map<std::pair<Id, Id>, Judgement> judgements;  ///< By context and kernel.

  /// As the real archive does, keeps a kernel's first record and an idea's last.
  void keep(const Step& step);

  std::optional<Kernel> kernel(const Id& id) const override;
  std::optional<Idea> idea(const Id& id) const override;
  std::optional<Judgement> judgement(const Id& context, const Id& kernel) const override;
  /// Unlike the real archive's, these two sort all the records at every call.
  Page newest_kernels(const std::string& problem, std::size_t limit,
                      const std::string& after) const override;
  Page fastest_kernels(const std::string& problem, const Id& context, std::size_t limit,
                       const std::string& after) const override;
};

}  // namespace kevo::simulation
