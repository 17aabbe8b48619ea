// The parts of the page. Each is empty where it has nothing to say.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cli/report/html.hpp"
#include "daemon/protocol/report.hpp"

namespace kevo::page {

// elements.cpp
/// A bar that is filled to `share`, from 0 to 1.
Html meter(double share);
/// Its first sentence, which unfolds to the rest.
Html idea_text(std::string_view text);
/// A list in a box that draws the eye.
Html notice(std::string_view title, const std::vector<std::string>& lines);

// overview.cpp
Html overview(const api::Report& report);
Html advice_badge(const api::ProblemReport& problem);

// champion.cpp
/// The confirmed figures and the evidence that the champion is right.
Html champion_part(const api::ProblemReport& problem);

// chart.cpp
Html charts(const api::ProblemReport& problem);

// lineage.cpp
/// The diffs take at most `diff_bytes` of markup, the greatest gains first.
Html lineage_part(const api::ProblemReport& problem, std::size_t diff_bytes);

// search_record.cpp
Html ideas_part(const api::IdeaOutcomes& ideas);
Html islands_part(const api::ProblemReport& problem);
Html rejections_part(const api::ProblemReport& problem);

// operations.cpp
Html cost_part(const api::Accounts& models);
Html interruptions_part(const api::Report& report);

}  // namespace kevo::page
