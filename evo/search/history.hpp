#pragma once

#include <string_view>
#include <vector>

#include "evo/search/archive_reader.hpp"
#include "evo/search/problem_search.hpp"

namespace kevo {

/// What a kernel's lineage has already seen. Each list has the newest first.
struct History {
  std::vector<Idea> applied;  ///< The ideas that made the kernel and its ancestors.
  std::vector<Idea> tried;    ///< Those tried on the kernel, and in vain on its ancestors.

  bool has_seen(std::string_view idea_text) const;
};

/// Takes a bounded number of look-ups.
History history_of(const Kernel& kernel, const ProblemSearch& search, const ArchiveReader& archive);

/// Keeps the start of what an agent learned with the idea, once. The oldest lessons make room.
void add_lesson(Idea& idea, std::string_view text);

/// Whether its best implementation beat its parent by more than noise.
bool has_worked(const Idea& idea);

}  // namespace kevo
