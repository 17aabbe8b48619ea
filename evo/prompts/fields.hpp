// Puts the search's facts into words for the templates.
#pragma once

#include "evo/prompts/briefing.hpp"
#include "evo/prompts/template.hpp"

namespace kevo {

Fields assignment_fields(const Assignment& assignment);

/// `most_ideas` limits each list of earlier ideas.
Fields briefing_fields(const Briefing& briefing, std::size_t most_ideas);

}  // namespace kevo
