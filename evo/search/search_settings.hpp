#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "evo/types/prompt.hpp"

namespace kevo {

/// The `[search]` table of kevo.toml.
struct SearchSettings {
  int islands = 2;
  int ideas = 4;      ///< Asked for in one prompt.
  int branches = 2;   ///< Implementations of each idea.
  int repairs = 2;    ///< Tries at repairing one failed implementation.
  bool seeds = true;  ///< False starts from the reference alone.
  std::uint64_t random_seed = 0;
};

/// What the search knows of a configured model.
struct ModelChoice {
  std::string name;
  std::vector<PromptKind> roles;
  std::int64_t prompt_tokens = 100'000;  ///< The most that a prompt to it may hold.
  ToolUse tool_use = ToolUse::none;      ///< For its prompts for code.
  int turns = 1;
};

}  // namespace kevo
