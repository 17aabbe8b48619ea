// Puts the search's facts into words for the templates.
#pragma once

#include "evo/prompts/prompt_inputs.hpp"
#include "evo/prompts/template.hpp"

namespace kevo {

Fields problem_fields(const ProblemInfo& info);

/// `max_ideas` limits each list of earlier ideas.
Fields input_fields(const PromptInputs& inputs, double baseline_ms, std::size_t max_ideas);

}  // namespace kevo
