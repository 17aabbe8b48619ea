// The parts of the page. Each is empty where it has nothing to say.
#pragma once

#include <string>

#include "cli/report/html.hpp"
#include "cli/report/page.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/judgement.hpp"

namespace kevo::page {

using api::Advice;
using api::ProblemReport;
using api::Report;

// elements.cpp
/// "41.30 µs"
std::string duration(double ms);
/// "1.15×", "37.0×"
std::string factor(double ratio);
/// "1.147–1.149", with the digits that it takes to tell the ends apart.
std::string bounds(const Interval& ratio);
/// "4.2% faster", "1.98× faster", "3.10× slower"
std::string change(double gain);
/// "2026-03-14 07:30 CET", in the local zone.
std::string date(Timestamp when);
/// A bar that is filled to `share`, from 0 to 1.
Html meter(double share);
/// Its first sentence, which unfolds to the rest.
Html idea_text(std::string_view text);
/// A list in a box that draws the eye.
Html notice(std::string_view title, const std::vector<std::string>& lines);

// overview.cpp
Html overview(const Report& report);
Html advice_badge(const ProblemReport& problem);

// champion.cpp
/// The confirmed figures and the evidence that the champion is right.
Html champion_part(const ProblemReport& problem);

// chart.cpp
Html charts(const ProblemReport& problem);

// lineage.cpp
/// The diffs take at most `diff_bytes` of markup, the greatest gains first.
Html lineage_part(const ProblemReport& problem, std::size_t diff_bytes);

// search_record.cpp
Html ideas_part(const api::IdeaOutcomes& ideas);
Html islands_part(const ProblemReport& problem);
Html rejections_part(const ProblemReport& problem);

// operations.cpp
/// What the report's own replies cost, which can be less than all that was spent.
double usd_of_replies(const api::Report& report);
Html cost_part(const api::Report& report);
Html interruptions_part(const Report& report);

}  // namespace kevo::page
