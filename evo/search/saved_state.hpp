// All that the search carries across a restart: between steps, and inside an open prompt.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "evo/search/bandit.hpp"
#include "evo/search/problem_search.hpp"
#include "evo/types/idea.hpp"

namespace kevo {

struct SavedState {
  Random random;
  /// By problem, its few latest contexts, the current one last.
  std::map<std::string, std::vector<ProblemSearch>> problem_searches;
  /// By problem, the user's ideas that wait for a model or a parent.
  std::map<std::string, std::vector<Id>> suggestions;
  std::map<std::string, Bandit> models;  ///< By role.
};

/// `Prompt::notes`.
struct PromptNotes {
  Operation operation = Operation::refine;  ///< For the ideas that the prompt asks for.
  Id lineage;
  int repairs = 0;       ///< Those spent on this implementation, counting this prompt.
  bool mending = false;  ///< `Prompt::kernel` is a failed implementation, not the idea's parent.
};

std::string encode(const SavedState& state);
/// Throws Error if the text is not an encoded state.
SavedState decode_state(std::string_view text);

std::string encode(const PromptNotes& notes);
/// Unreadable notes give the defaults: the reply is still worth having.
PromptNotes decode_notes(std::string_view text);

}  // namespace kevo
