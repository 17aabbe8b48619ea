// Takes in a verdict: updates the grids, the tuner, the idea's record and the models' credit.
#include <algorithm>
#include <cmath>

#include "evo/search/parameters.hpp"
#include "evo/search/recent.hpp"
#include "evo/search/search_state.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_mistakes = 3;
constexpr std::size_t max_mistake_length = 300;

/// One verdict, and what is known of where the kernel came from.
struct Outcome {
  const Kernel& kernel;
  Purpose purpose;
  const Judgement& judgement;
  std::optional<Idea> idea;  ///< Left out when the verdict must not count for or against it.

  /// Its source has been verified at other knob values.
  bool is_variant() const { return purpose == Purpose::tune; }
};

/// Its own island, unless that is gone or has started afresh since the idea was born.
Island& home_of(const Outcome& outcome, ProblemSearch& search) {
  const auto index = static_cast<std::size_t>(outcome.kernel.island);
  if (index < search.islands.size()) {
    Island& own = search.islands[index];
    if (own.reseedings == 0 || (outcome.idea && outcome.idea->created >= own.reseeded)) return own;
  }
  return search.islands[search.leader()];
}

/// The logarithm of a speed-up, capped so that the first leap from the reference is not all.
double credit(double before_ms, double after_ms) {
  return before_ms > search_parameters.clear_gain * after_ms
             ? std::log(std::min(before_ms / after_ms, 1.5))
             : 0;
}

void offer(Island& island, const Member& member) {
  if (!island.elites.empty() && credit(island.elites.front().time_ms, member.time_ms) > 0) {
    island.steps_without_gain = 0;
  }
  island.admit(member);
}

bool is_new_approach(const Outcome& outcome, const Island& home, const Member& member) {
  if (outcome.is_variant() || !outcome.idea || home.elites.empty()) return false;
  if (member.time_ms > search_parameters.hopeless_lag * home.elites.front().time_ms) return false;
  if (outcome.idea->operation == Operation::fresh || !home.has_row(member.cell.row)) return true;
  return outcome.idea->category == Category::algorithm && !home.is_occupied(member.cell);
}

bool is_initial(const Outcome& outcome) {
  return outcome.idea && is_initial(*outcome.idea);
}

/// A kernel that no island bred, and so one that all may build on.
bool is_starting_point(const Outcome& outcome) {
  return !outcome.is_variant() &&
         (outcome.kernel.model.empty() || is_initial(outcome) || is_carried_over(outcome.purpose));
}

/// Returns whether it founded a protected lineage.
bool settle_on_islands(const Outcome& outcome, const Member& member, ProblemSearch& search) {
  Island& home = home_of(outcome, search);
  const bool founds = is_new_approach(outcome, home, member);
  const Id lineage = outcome.idea ? outcome.idea->lineage : Id{};
  if (founds) home.protect(outcome.idea->id, member);
  for (Island& island : search.islands) {
    island.offer_to_lineage(founds ? Id{} : lineage, member);
    if (&island == &home || island.holds(member.source) || island.elites.empty() ||
        (is_starting_point(outcome) && island.reseedings == 0)) {
      offer(island, member);
    }
  }
  return founds;
}

void record_gain(SearchState& state, Outcome& outcome, const ProblemSearch& search,
                 double time_ms) {
  Idea& idea = *outcome.idea;
  const std::optional<Measurement> best = state.measurement(search, idea.best_kernel);
  if (best && best->time_ms <= time_ms) return;
  idea.best_kernel = outcome.kernel.id;
  if (const auto parent = state.measurement(search, idea.parent_kernel)) {
    idea.gain = parent->time_ms / time_ms;
  } else if (idea.operation == Operation::fresh && idea.parent_kernel.empty()) {
    idea.gain = state.problems.at(outcome.kernel.problem).validation.baseline_ms / time_ms;
  }
}

/// A gain counts in full when it leads the problem, and in part when it only leads an island.
void reward(SearchState& state, const Outcome& outcome, ProblemSearch& search, double time_ms) {
  const Island& home = home_of(outcome, search);
  if (home.elites.empty()) return;
  const double best_ms = search.best()->time_ms;
  const double local = credit(home.elites.front().time_ms, time_ms);
  const double gain = credit(best_ms, time_ms) + local * std::min(1.0, best_ms / time_ms) / 4;
  if (gain > 0) reward_for_gain(state, outcome.kernel, *outcome.idea, gain);
}

/// A repeat of known machine code is still worth tuning if its source offers other knobs.
bool offers_new_knobs(const SearchState& state, const Outcome& outcome) {
  const std::optional<Kernel> original = state.archive.kernel(outcome.judgement.duplicate_of);
  return original && !std::ranges::equal(parse_knobs(original->candidate.source),
                                         parse_knobs(outcome.kernel.candidate.source), {},
                                         &Knob::values, &Knob::values);
}

void handle_success(SearchState& state, Outcome& outcome, ProblemSearch& search) {
  const Kernel& kernel = outcome.kernel;
  const Measurement& measurement = *outcome.judgement.measurement;
  const Member member = member_of(kernel, measurement, search.target);
  const auto standings = state.archive.standings(kernel.problem, search.context);
  if (standings->objection(kernel.id, member.source)) return;
  search.floor_ms = measurement.floor_ms;
  if (is_initial(outcome)) search.initial_round.succeeded = true;
  const auto start_tuning = [&](bool young) {
    search.tuning.open(kernel, member.time_ms, young, search.best().value_or(member).time_ms);
  };
  const Id& original = outcome.judgement.duplicate_of;
  if (!original.empty() && original != kernel.id && kernel.origin != Origin::reference) {
    if (!outcome.is_variant() && offers_new_knobs(state, outcome)) start_tuning(false);
    return;
  }
  if (kernel.origin == Origin::reference) search.reference = member;
  if (outcome.idea) {
    reward(state, outcome, search, member.time_ms);
    record_gain(state, outcome, search, member.time_ms);
  }
  if (const auto before = search.best()) search.gains.follow(before->time_ms);
  const bool founds = settle_on_islands(outcome, member, search);
  search.gains.follow(search.best().value_or(member).time_ms);
  search.shortlist(member, measurement, *standings);
  if (!outcome.is_variant() && kernel.origin != Origin::reference) {
    start_tuning(founds || is_starting_point(outcome));
  }
}

void note_mistake(ProblemSearch& search, const std::string& feedback) {
  std::string mistake = shortened(trim(feedback), max_mistake_length);
  if (mistake.empty() || contains(search.mistakes, mistake)) return;
  remember(search.mistakes, std::move(mistake), max_mistakes);
}

/// Inherited knob values may be all that is wrong, and the defaults cost no reply to try.
std::optional<Kernel> second_chance(const Kernel& kernel, Timestamp now) {
  const Kernel plain = make_kernel(kernel.problem, kernel.candidate.source, kernel.origin, now);
  if (kernel.origin != Origin::model || !kernel.conversation.empty() || plain.id == kernel.id)
    return std::nullopt;
  return make_variant(kernel, plain.candidate.knobs, now);
}

}  // namespace

Step handle_verdict(SearchState& state, const Job& job, const Judgement& judgement,
                    const Models& models, Timestamp now) {
  const auto& [kernel, purpose] = job;
  ProblemSearch& search = state.search_of(kernel.problem);
  const bool verified = judgement.verdict == Verdict::ok && judgement.measurement &&
                        judgement.measurement->time_ms > 0;
  std::erase(search.returning, kernel.id);
  std::erase(search.rejudging.awaited, kernel.id);
  Outcome outcome{kernel, purpose, judgement};
  const bool is_old = is_carried_over(purpose) || purpose == Purpose::rejudge;
  if (!is_old && !kernel.idea.empty()) outcome.idea = state.archive.idea(kernel.idea);
  if (kernel.id == search.awaited_reference) search.awaited_reference.clear();
  search.tuning.unhurried = models.empty();
  search.tuning.record(kernel,
                       verified ? std::optional(judgement.measurement->time_ms) : std::nullopt);

  if (outcome.idea && kernel.origin == Origin::model && kernel.repairs == 0 &&
      kernel.conversation.empty()) {
    home_of(outcome, search).steps_without_gain +=
        1.0 / (state.settings.ideas * state.settings.branches);
  }

  Step step;
  if (verified) {
    handle_success(state, outcome, search);
  } else if (outcome.idea && !outcome.is_variant()) {
    if (std::optional<Kernel> retry = second_chance(kernel, now)) {
      return {.jobs = {{std::move(*retry), Purpose::retry}}};
    }
    ++outcome.idea->failures;
    if (!kernel.model.empty()) note_mistake(search, judgement.feedback);
    // An agent sees this verdict, and repairs its kernel itself.
    if (kernel.conversation.empty())
      ask_to_repair_kernel(state, kernel, judgement.feedback, models, now, step);
  } else if (purpose == Purpose::old_champion) {
    Kernel old = kernel;
    old.repairs = 0;
    ask_to_repair_kernel(state, old, judgement.feedback, models, now, step);
  }
  if (!outcome.idea) return step;
  if (!outcome.is_variant()) ++outcome.idea->attempts;
  if (!outcome.is_variant() && verified) outcome.idea->passed.push_back(kernel.id);
  if (!outcome.is_variant() || outcome.idea->best_kernel == kernel.id) {
    step.ideas.push_back(std::move(*outcome.idea));
  }
  return step;
}

Step handle_failure(SearchState& state, const Kernel& kernel, const Judgement& judgement,
                    const Models& models, Timestamp now) {
  ProblemSearch& search = state.search_of(kernel.problem);
  Step step;
  if (std::optional<Idea> idea = state.archive.idea(kernel.idea)) {
    idea->failures = std::min(idea->failures + 1, idea->attempts);
    const std::optional<Kernel> best = state.archive.kernel(idea->best_kernel);
    if (best && source_id(*best) == source_id(kernel)) {
      idea->gain.reset();
      idea->best_kernel.clear();
    }
    step.ideas.push_back(std::move(*idea));
  }
  if (!kernel.model.empty()) note_mistake(search, judgement.feedback);
  ask_to_repair_kernel(state, kernel, judgement.feedback, models, now, step);
  return step;
}

}  // namespace kevo
