// Decides when a problem's first kernels are asked for, and when the search may go on from them.
#include <algorithm>

#include "evo/prompts/listings.hpp"
#include "evo/search/recent.hpp"
#include "evo/search/workshop.hpp"

namespace kevo {
namespace {

constexpr Timestamp minute_ms = 60'000;
/// A prompt may never be answered, nor a kernel judged, so no wait is without an end.
constexpr Timestamp timeout_ms = 15 * minute_ms;
constexpr Timestamp timeout_after_success_ms = 2 * minute_ms;
/// A model that cannot write the kernel would otherwise spend the budget on nothing.
constexpr int eager_rounds = 4;
constexpr Timestamp opening_rest_ms = 10 * minute_ms;
/// With another kernel to build on, a port is given up sooner.
constexpr int max_optional_rounds = 2;
/// A port adds nothing to a kernel, other than the reference, that is this near the baseline's
/// time.
constexpr double near_baseline = 1.1;

bool needs_round(const Campaign& campaign, const ProblemInfo& assignment) {
  const std::optional<Member> best = campaign.best();
  if (!best) return true;
  const Opening& opening = campaign.opening;
  if (opening.succeeded || opening.rounds >= max_optional_rounds) return false;
  const bool is_plain = campaign.reference && best->kernel == campaign.reference->kernel;
  return (is_plain || best->time_ms > near_baseline * assignment.validation.baseline_ms) &&
         has_portable_baseline(assignment.problem);
}

/// For the last round, or for the kernels of an earlier context, which may make a round needless.
bool must_wait(Campaign& campaign, Timestamp now) {
  Opening& opening = campaign.opening;
  if (!campaign.awaited_reference.empty() && !campaign.best()) return true;
  if (opening.quiet_since == 0) opening.quiet_since = now;
  const Timestamp quiet_ms = now - opening.quiet_since;
  if (opening.unfinished > 0 || !campaign.returning.empty()) return quiet_ms < timeout_ms;
  return opening.rounds >= eager_rounds && quiet_ms < opening_rest_ms;
}

Step start_round(Workshop& shop, const Problem& problem, const Models& models, Timestamp now) {
  Campaign& campaign = shop.campaign(problem.name);
  Opening& opening = campaign.opening;
  const bool ports = has_portable_baseline(problem);
  // With no kernel to follow, one more: a safe design, beside the ambitious ones.
  const int count = shop.settings.branches + (ports ? 0 : 1);
  Step step;
  opening.ideas.clear();
  for (int i = 0; i < count; ++i) {
    const Idea idea{.id = shop.new_id(problem.name, now),
                    .problem = problem.name,
                    .text = shop.writer.opening(ports, opening.approaches_used++).text,
                    .category = ports ? Category::algorithm : Category::fusion,
                    .origin = Origin::seed,
                    .operation = Operation::fresh,
                    .island = i % shop.settings.islands,
                    .created = now};
    opening.ideas.push_back(idea.id);
    ask_for_code(shop, idea, {}, models, now, step);
  }
  opening.unfinished = static_cast<int>(step.prompts.size());
  opening.quiet_since = now;
  ++opening.rounds;
  return step;
}

}  // namespace

bool is_opened(Workshop& shop, const std::string& problem, Timestamp now) {
  const Campaign& campaign = shop.campaign(problem);
  const Opening& opening = campaign.opening;
  const Timestamp patience = opening.succeeded ? timeout_after_success_ms : timeout_ms;
  if (opening.unfinished > 0 && now - opening.quiet_since < patience) return false;
  return !needs_round(campaign, shop.assignments.at(problem));
}

Step open_search(Workshop& shop, const std::vector<std::string>& problems, const Models& models,
                 Timestamp now) {
  for (const std::string& name : problems) {
    Campaign* campaign = shop.entered(name);
    if (campaign == nullptr) continue;
    const ProblemInfo& assignment = shop.assignments.at(name);
    if (needs_round(*campaign, assignment) && !must_wait(*campaign, now)) {
      return start_round(shop, assignment.problem, models, now);
    }
  }
  return {};
}

void follow_opening(Campaign& campaign, const Id& idea, int finished, const Step& step,
                    Timestamp now) {
  Opening& opening = campaign.opening;
  if (!contains(opening.ideas, idea)) return;
  const auto begun = static_cast<int>(step.prompts.size() + step.kernels.size());
  opening.unfinished = std::max(0, opening.unfinished - finished) + begun;
  opening.quiet_since = now;
}

}  // namespace kevo
