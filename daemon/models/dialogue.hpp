#pragma once

#include <vector>

#include "daemon/protocol/tools.hpp"
#include "evo/types/prompt.hpp"

namespace kevo {

/// What a request for a conversation's turn holds besides its prompt. Empty for a single reply.
struct Dialogue {
  int turn = 0;                      ///< The one that is asked for.
  std::vector<api::ToolInfo> tools;  ///< Empty if the prompt's own text explains them.
  /// Those that follow the prompt. Each has its native form for the model's API, at least one
  /// call, and all its results.
  std::vector<Reply> turns;
};

}  // namespace kevo
