// All that a prompt may tell a model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/types/idea.hpp"
#include "evo/types/judgement.hpp"
#include "evo/types/prompt.hpp"

namespace kevo {

/// What stays the same from one of a problem's prompts to the next.
struct ProblemInfo {
  Problem problem;
  Validation validation;
};

struct MeasuredKernel {
  Kernel kernel;
  std::optional<Measurement> measurement;
};

struct PromptInputs {
  MeasuredKernel parent;  ///< For a repair, the source to repair. Blank where there is none.
  std::optional<MeasuredKernel> best;
  std::vector<Idea> applied;  ///< Newest first, as is the next.
  std::vector<Idea> tried;
  std::vector<std::string> mistakes;

  // For ideas.
  int ideas = 0;
  int strategy = 0;
  std::vector<Category> categories;

  // For code and repair.
  std::string idea;
  bool opening = false;  ///< The idea is one of a search's first: a port, or a first design.
  int branch = 0;
  int branches = 0;
  std::string feedback;  ///< From the judge.
  std::string fault;     ///< Why the last reply held no usable source.
  std::string unusable_reply;
  ToolUse tool_use = ToolUse::none;
  int turns = 1;

  /// The parent's, or failing that the best kernel's: either knows the problem's floor.
  Measurement nearest_measurement() const {
    if (parent.measurement) return *parent.measurement;
    return best ? best->measurement.value_or(Measurement{}) : Measurement{};
  }
};

}  // namespace kevo
