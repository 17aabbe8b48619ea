#pragma once

#include <vector>

#include "evo/types/idea.hpp"

namespace kevo {

/// A search's first kernels, asked for with no parent and no ideas prompt: ports of the user's own
/// kernel, or designs from the problem's definition. They come in rounds, until one is right.
struct InitialRound {
  std::vector<Id> ideas;  ///< Of the latest round.
  int unfinished = 0;     ///< That round's prompts and kernels that still have no outcome.
  int rounds = 0;
  int approaches_used = 0;
  bool succeeded = false;
  Timestamp quiet_since = 0;  ///< When it last heard of the work that it waits for; 0 if never.
};

/// Whether kevo itself set the task, to open a search.
inline bool is_initial(const Idea& idea) {
  return idea.origin == Origin::seed;
}

}  // namespace kevo
