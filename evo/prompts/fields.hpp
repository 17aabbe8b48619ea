// Puts the search's facts into words for the templates.
#pragma once

#include "evo/prompts/briefing.hpp"
#include "evo/prompts/template.hpp"

namespace kevo {

Fields assignment_fields(const Assignment& assignment);

/// `max_ideas` limits each list of earlier ideas.
Fields briefing_fields(const Briefing& briefing, std::size_t max_ideas);

}  // namespace kevo
