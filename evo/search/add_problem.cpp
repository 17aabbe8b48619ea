// Starts or resumes a problem's search.
#include <algorithm>

#include "evo/search/recent.hpp"
#include "evo/search/search_state.hpp"
#include "util/error.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_contexts = 3;
constexpr std::size_t max_returning = 6;  // from each island
constexpr std::size_t max_ranked_contexts = 8;

void add_once(Step& step, Kernel kernel, Purpose purpose) {
  if (std::ranges::none_of(step.jobs, [&](const Job& job) { return job.kernel.id == kernel.id; })) {
    step.jobs.push_back({std::move(kernel), purpose});
  }
}

std::vector<Id> best_kernels(const ProblemSearch& search, const Standings& standings) {
  std::vector<Id> found = standings.case_champions();
  found.insert(found.begin(), {standings.pinned(), standings.fastest()});
  std::erase(found, "");
  for (const Island& island : search.islands) {
    for (std::size_t rank = 0; rank < std::min(max_returning, island.elites.size()); ++rank) {
      found.push_back(island.elites[rank].kernel);
    }
  }
  // A search that ended before these were judged passes them on.
  if (found.size() < max_returning) {
    found.insert(found.end(), search.returning.begin(), search.returning.end());
  }
  return found;
}

/// The last search's best kernels are judged at once, and all the others as time allows.
void inherit(const SearchState& state, const std::string& problem, const ProblemSearch& last,
             ProblemSearch& search, Timestamp now, Step& step) {
  if (last.target != search.target) return;
  search.returning.clear();
  const auto standings = state.archive.standings(problem, last.context);
  for (const Id& id : best_kernels(last, *standings)) {
    if (contains(search.returning, id) || state.archive.standing(search.context, id)) continue;
    Kernel kernel = state.kernel(id);
    if (kernel.origin == Origin::reference) continue;
    search.returning.push_back(id);
    add_once(step, std::move(kernel),
             id == standings->champion() ? Purpose::old_champion : Purpose::carry_over);
  }

  std::vector<Id> contexts = last.rejudging.contexts;
  contexts.insert(contexts.begin(), last.context);
  std::erase(contexts, search.context);
  contexts.resize(std::min(contexts.size(), max_ranked_contexts));
  search.rejudging = {.active = true, .began = now, .contexts = std::move(contexts)};
}

/// Makes the context's search the problem's current one.
void switch_context(SearchState& state, const Problem& problem, const Id& context, Timestamp now,
                    Step& step) {
  std::vector<ProblemSearch>& problem_searches = state.saved.problem_searches[problem.name];
  ProblemSearch search{.context = context, .target = problem.target};
  const auto known = std::ranges::find(problem_searches, context, &ProblemSearch::context);
  const bool resumes = known != problem_searches.end();
  if (resumes) {
    search = std::move(*known);
    problem_searches.erase(known);
    search.initial_round.unfinished = 0;  // its prompts were closed when it was left
  }
  if (problem.has_reference() && (!resumes || !search.awaited_reference.empty())) {
    step.jobs.push_back({make_kernel(problem.name, problem.reference(), Origin::reference, now)});
    search.awaited_reference = step.jobs.back().kernel.id;
  }
  if (!problem_searches.empty())
    inherit(state, problem.name, problem_searches.back(), search, now, step);
  remember(problem_searches, std::move(search), max_contexts);
}

void add_new_seeds(const Problem& problem, ProblemSearch& search, Timestamp now, Step& step) {
  std::vector<Id> present;
  for (const auto& [path, source] : problem.files) {
    if (!path.starts_with("seeds/") || !path.ends_with(problem.source_extension())) continue;
    Kernel seed = make_kernel(problem.name, source, Origin::seed, now);
    present.push_back(seed.id);
    if (!contains(search.seeds, seed.id)) add_once(step, std::move(seed), Purpose::screen);
  }
  search.seeds = std::move(present);
}

}  // namespace

Step enter_problem(SearchState& state, const Problem& problem, const Validation& validation,
                   std::optional<bool> seeds, Timestamp now) {
  const Id context = context_id(problem, validation.environment);
  std::vector<ProblemSearch>& problem_searches = state.saved.problem_searches[problem.name];
  const bool seeded = seeds.value_or(problem_searches.empty() ? state.settings.seeds
                                                              : problem_searches.back().seeded);
  Step step;
  if (problem_searches.empty() || problem_searches.back().context != context) {
    switch_context(state, problem, context, now, step);
  }
  ProblemSearch& search = problem_searches.back();
  search.seeded = seeded;
  search.resize(static_cast<std::size_t>(state.settings.islands));
  if (seeded) add_new_seeds(problem, search, now, step);
  state.problems.insert_or_assign(problem.name, ProblemInfo{problem, validation});
  follow_standings(state, problem.name);
  return step;
}

Kernel make_kernel(const std::string& problem, const std::string& source, Origin origin,
                   Timestamp now, const KnobValues& preferred) {
  Kernel kernel{
      .problem = problem, .candidate = {.source = source}, .origin = origin, .created = now};
  try {
    kernel.candidate.knobs = choose_knobs(parse_knobs(source), preferred);
  } catch (const Error&) {
    // The judge rejects a malformed knob line, and that verdict is archived like any other.
    kernel.candidate.knobs.clear();
  }
  kernel.id = kernel_id(problem, kernel.candidate);
  return kernel;
}

Kernel make_variant(const Kernel& kernel, KnobValues knobs, Timestamp now) {
  Kernel variant = kernel;
  variant.candidate.knobs = std::move(knobs);
  variant.id = kernel_id(kernel.problem, variant.candidate);
  variant.origin = Origin::tuner;
  variant.parents = {kernel.id};
  variant.created = now;
  return variant;
}

}  // namespace kevo
