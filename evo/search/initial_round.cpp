// Decides when a problem's first kernels are asked for, and when the search may go on from them.
#include <algorithm>
#include <cstdlib>

#include "evo/prompts/listings.hpp"
#include "evo/search/parameters.hpp"
#include "evo/search/recent.hpp"
#include "evo/search/search_state.hpp"

namespace kevo {
namespace {

constexpr Timestamp minute_ms = 60'000;
/// A prompt may never be answered, nor a kernel judged, so no wait is without an end.
constexpr Timestamp timeout_ms = 15 * minute_ms;
constexpr Timestamp timeout_after_success_ms = 2 * minute_ms;
constexpr Timestamp round_rest_ms = 10 * minute_ms;

bool needs_round(const ProblemSearch& search, const ProblemInfo& info) {
  const std::optional<Member> best = search.best();
  if (!best) return true;
  const InitialRound& round = search.initial_round;
  if (round.succeeded || round.rounds >= search_parameters.port_rounds) return false;
  const bool is_plain = search.reference && best->kernel == search.reference->kernel;
  return (is_plain ||
          best->time_ms > search_parameters.near_baseline * info.validation.baseline_ms) &&
         has_portable_baseline(info.problem);
}

/// For the last round, or for the kernels of an earlier context, which may make a round needless.
bool must_wait(ProblemSearch& search, Timestamp now) {
  InitialRound& round = search.initial_round;
  if (!search.awaited_reference.empty() && !search.best()) return true;
  if (round.quiet_since == 0) round.quiet_since = now;
  const Timestamp quiet_ms = std::abs(now - round.quiet_since);  // the clock may have been set back
  if (round.unfinished > 0 || !search.returning.empty()) return quiet_ms < timeout_ms;
  return round.rounds >= search_parameters.eager_rounds && quiet_ms < round_rest_ms;
}

bool are_agents(const Models& models) {
  return std::ranges::all_of(models, [](const ModelChoice& model) {
    return model.tool_use != ToolUse::none || !contains(model.roles, PromptKind::code);
  });
}

Step start_round(SearchState& state, const Problem& problem, const Models& models, Timestamp now) {
  ProblemSearch& search = state.search_of(problem.name);
  InitialRound& round = search.initial_round;
  const bool ports = has_portable_baseline(problem);
  // With no kernel to follow, one more: a safe design, beside the ambitious ones.
  int count = state.settings.branches + (ports ? 0 : 1);
  // An agent mends its own faults, and one got as far as three in a third of the turns.
  if (!ports && are_agents(models)) {
    count = 1;
    round.approaches_used = std::max(round.approaches_used, 1);  // the first is the safe design
  }
  Step step;
  round.ideas.clear();
  for (int i = 0; i < count; ++i) {
    const Idea idea{.id = state.new_id(problem.name, now),
                    .problem = problem.name,
                    .text = state.writer.opening(ports, round.approaches_used++).text,
                    .category = ports ? Category::algorithm : Category::fusion,
                    .origin = Origin::seed,
                    .operation = Operation::fresh,
                    .island = i % state.settings.islands,
                    .created = now};
    round.ideas.push_back(idea.id);
    ask_for_code(state, idea, models, now, step);
  }
  round.unfinished = static_cast<int>(step.prompts.size());
  round.quiet_since = now;
  ++round.rounds;
  return step;
}

}  // namespace

bool has_start(SearchState& state, const std::string& problem, Timestamp now) {
  const ProblemSearch& search = state.search_of(problem);
  const InitialRound& round = search.initial_round;
  const Timestamp limit = round.succeeded ? timeout_after_success_ms : timeout_ms;
  if (round.unfinished > 0 && std::abs(now - round.quiet_since) < limit) return false;
  return !needs_round(search, state.problems.at(problem));
}

Step start_initial_round(SearchState& state, const std::vector<std::string>& problems,
                         const Models& models, Timestamp now) {
  for (const std::string& name : problems) {
    ProblemSearch* search = state.entered(name);
    if (search == nullptr) continue;
    const ProblemInfo& info = state.problems.at(name);
    if (needs_round(*search, info) && !must_wait(*search, now)) {
      return start_round(state, info.problem, models, now);
    }
  }
  return {};
}

void follow_initial_round(ProblemSearch& search, const Id& idea, int finished, const Step& step,
                          Timestamp now) {
  InitialRound& round = search.initial_round;
  if (!contains(round.ideas, idea)) return;
  const auto begun = static_cast<int>(step.prompts.size() + step.jobs.size());
  round.unfinished = std::max(0, round.unfinished - finished) + begun;
  round.quiet_since = now;
}

}  // namespace kevo
