// The parts of the page. Each is empty where it has nothing to say.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cli/report/html.hpp"
#include "daemon/protocol/findings.hpp"

namespace kevo::page {

// elements.cpp
/// A bar that is filled to `share`, from 0 to 1.
Html meter(double share);
/// Its first sentence, which unfolds to the rest.
Html idea_text(std::string_view text);
/// A list in a box that draws the eye.
Html notice(std::string_view title, const std::vector<std::string>& lines);

// overview.cpp
Html overview(const findings::Findings& findings);
Html advice_badge(const findings::ProblemFindings& problem);

// champion.cpp
/// The confirmed figures and the evidence that the champion is right.
Html champion_part(const findings::ProblemFindings& problem);

// chart.cpp
Html charts(const findings::ProblemFindings& problem);

// lineage.cpp
/// The diffs take at most `diff_bytes` of markup, the greatest gains first.
Html lineage_part(const findings::ProblemFindings& problem, std::size_t diff_bytes);

// search_record.cpp
Html ideas_part(const findings::IdeaOutcomes& ideas);
Html islands_part(const findings::ProblemFindings& problem);
Html rejections_part(const findings::ProblemFindings& problem);

// operations.cpp
Html cost_part(const findings::Accounts& models);
Html interruptions_part(const findings::Findings& findings);

}  // namespace kevo::page
