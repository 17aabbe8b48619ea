#include "evo/search/saved_state.hpp"

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo {

KEVO_JSON_FIELDS(Random, state)
KEVO_JSON_FIELDS(Knob, name, values)
KEVO_JSON_FIELDS(Tuner, knobs, timed, failed, pending)
KEVO_JSON_FIELDS(TuningJob, source, kernel, tuner, best_ms, young, last_gain)
KEVO_JSON_FIELDS(TuningQueue, jobs, unhurried)
KEVO_JSON_FIELDS(Bandit::Arm, gain, cost)
KEVO_JSON_FIELDS(Bandit, arms, charges)
KEVO_JSON_FIELDS(Cell, row, column)
KEVO_JSON_FIELDS(Member, kernel, source, time_ms, cell, home, children)
KEVO_JSON_FIELDS(ProtectedLineage, id, best, tries)
KEVO_JSON_FIELDS(Island, elites, protected_lineages, strategy, steps_without_gain, reseedings,
                 reseeded)
KEVO_JSON_FIELDS(Entrant, kernel, source, time_ms)
KEVO_JSON_FIELDS(Shortlist, entrants)
KEVO_JSON_FIELDS(InitialRound, ideas, unfinished, rounds, approaches_used, succeeded, quiet_since)
KEVO_JSON_FIELDS(Rejudging, active, began, contexts, after, awaited)
KEVO_JSON_FIELDS(GainRecord, best_ms, usd_before, usd_since, replies_since, slow_rounds, last_spent)
KEVO_JSON_FIELDS(IdeaTrial, idea, source)
KEVO_JSON_FIELDS(DeferredRepair, kernel, repairs, feedback)
KEVO_JSON_FIELDS(ProblemSearch, context, target, seeded, seeds, awaited_reference, reference,
                 floor_ms, islands, strategies_used, steps_by_row, shortlists, revision, tuning,
                 trials, mistakes, returning, barren_replies, last_barren, gains, initial_round,
                 rejudging, deferred_repairs)
KEVO_JSON_FIELDS(SavedState, random, problem_searches, suggestions, models)
KEVO_JSON_FIELDS(PromptNotes, operation, lineage, repairs, mending)

std::string encode(const SavedState& state) {
  return to_text(state);
}

SavedState decode_state(std::string_view text) {
  try {
    return Json::parse(text).get<SavedState>();
  } catch (const Json::exception& error) {
    throw Error(std::string("the search's saved state is damaged (") + error.what() +
                "); restore the archive from a backup");
  }
}

std::string encode(const PromptNotes& notes) {
  return to_text(notes);
}

PromptNotes decode_notes(std::string_view text) {
  try {
    return Json::parse(text).get<PromptNotes>();
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace kevo
