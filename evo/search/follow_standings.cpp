// Keeps a problem's islands and shortlists in line with the evidence, and names the contenders.
#include <algorithm>
#include <set>
#include <utility>

#include "evo/search/parameters.hpp"
#include "evo/search/recent.hpp"
#include "evo/search/search_state.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_refilled_sources = 8;
constexpr std::size_t max_refill_look_ups = 512;

/// Drops what no longer stands, and takes in the archive's fastest kernels that do.
void refill(const SearchState& state, const std::string& problem, ProblemSearch& search,
            const Standings& standings) {
  const auto is_out = [&](const auto& one) {
    return standings.objection(one.kernel, one.source).has_value();
  };
  std::erase_if(search.tuning.jobs,
                [&](const TuningJob& job) { return standings.objection({}, job.source); });
  if (search.reference && is_out(*search.reference)) search.reference.reset();
  for (Shortlist& list : search.shortlists) std::erase_if(list.entrants, is_out);

  std::set<Island*> open{&search.islands[search.leader()]};
  for (Island& island : search.islands) {
    std::erase_if(island.protected_lineages,
                  [&](const ProtectedLineage& young) { return is_out(young.best); });
    if (std::erase_if(island.elites, is_out) > 0 || island.elites.empty()) open.insert(&island);
  }

  std::set<Id> sources;
  for (const Id& id :
       state.archive.fastest_kernels(problem, search.context, max_refill_look_ups, {}).ids) {
    // kevod must start on a damaged archive too, so that `kevo verify` can name the damage.
    const std::optional<Kernel> kernel = state.archive.kernel(id);
    const std::optional<Measurement> measurement = state.measurement(search, id);
    if (!kernel || !measurement || !sources.insert(source_id(*kernel)).second) continue;
    const Member member = member_of(*kernel, *measurement, search.target);
    for (Island* island : open) island->admit(member);
    search.shortlist(member, *measurement, standings);
    if (sources.size() == max_refilled_sources) break;
  }
}

void set_bars(const SearchState& state, ProblemSearch& search, const Standings& standings) {
  for (Shortlist& list : search.shortlists) list.bar_ms = 0;
  const Id& fastest = standings.fastest();
  if (fastest.empty()) return;
  const Measurement screened = state.measurement(search, fastest).value_or(Measurement{});
  // Its screening may have been lucky.
  search.shortlists[0].bar_ms =
      std::max(screened.time_ms, standings.confirmed(fastest)->confirmation->time_ms.value);

  const std::vector<Id> case_champions = standings.case_champions();
  for (std::size_t i = 0; i + 1 < search.shortlists.size(); ++i) {
    Shortlist& list = search.shortlists[i + 1];
    if (i < screened.case_times_ms.size()) list.bar_ms = screened.case_times_ms[i];
    // Each race that is lost raises the demand, so noise cannot cost confirmations without end.
    for (const Entrant& entrant : list.entrants) {
      const Evidence* race = standings.confirmed(entrant.kernel);
      if (race != nullptr && (race->rival == fastest || contains(case_champions, entrant.kernel))) {
        list.bar_ms = std::min(list.bar_ms, entrant.time_ms);
      }
    }
  }
}

}  // namespace

void follow_standings(SearchState& state, const std::string& problem) {
  ProblemSearch& search = state.search_of(problem);
  const std::size_t cases = state.problems.at(problem).problem.cases.size();
  search.shortlists.resize(cases > 1 ? 1 + cases : 1);
  for (Shortlist& list : search.shortlists) list.lead = search_parameters.case_lead;
  search.shortlists[0].lead = search_parameters.overall_lead;

  const auto standings = state.archive.standings(problem, search.context);
  if (std::exchange(search.revision, standings->revision()) != standings->revision()) {
    refill(state, problem, search, *standings);
  }
  set_bars(state, search, *standings);
}

std::vector<Id> contenders_of(const SearchState& state, const std::string& problem) {
  const ProblemSearch& search = state.saved.problem_searches.at(problem).back();
  const auto standings = state.archive.standings(problem, search.context);
  std::vector<Id> found = standings->due_for_confirmation(state.problems.at(problem).validation);
  std::erase_if(found, [&](const Id& kernel) { return !state.measurement(search, kernel); });

  // The reference goes first, so that there is a champion whatever becomes of the rest.
  const bool has_champion = !standings->fastest().empty();
  if (!has_champion && search.reference) found.push_back(search.reference->kernel);
  const Id& awaited = search.awaited_reference;
  if (!awaited.empty() && !state.archive.standing(search.context, awaited)) return found;

  search.shortlists[0].add_contenders(*standings, found);
  const bool has_cases = has_champion && standings->champion() != standings->pinned();
  for (std::size_t i = 1; has_cases && i < search.shortlists.size(); ++i) {
    search.shortlists[i].add_contenders(*standings, found);
  }
  return found;
}

}  // namespace kevo
