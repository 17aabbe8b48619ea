// Takes in a verdict: updates the grids, the tuner, the idea's record and the bandits.
#include <algorithm>
#include <cmath>

#include "evo/search/history.hpp"
#include "evo/search/recent.hpp"
#include "evo/search/workshop.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_mistakes = 3;
constexpr std::size_t max_mistake_length = 300;
constexpr std::size_t max_second_chances = 64;
constexpr std::size_t most_proven = 24;
constexpr double clear_gain = 1.01;

/// One verdict, and what is known of where the kernel came from.
struct Finding {
  const Kernel& kernel;
  const Judgement& judgement;
  std::optional<Idea> idea;  ///< Left out when the verdict must not count for or against it.
  bool is_variant = false;   ///< Its source has been verified at other knob values.
};

Member member_of(const Kernel& kernel, const Measurement& measurement, Target target) {
  return {.kernel = kernel.id,
          .source = source_id(kernel),
          .time_ms = measurement.time_ms,
          .cell = cell_of(measurement.resources, target),
          .home = kernel.island};
}

/// Its own island, unless that is gone or has started afresh since the idea was born.
Island& home_of(const Finding& finding, Campaign& campaign) {
  const auto index = static_cast<std::size_t>(finding.kernel.island);
  if (index < campaign.islands.size()) {
    Island& own = campaign.islands[index];
    if (own.reseedings == 0 || (finding.idea && finding.idea->created >= own.reseeded)) return own;
  }
  return campaign.islands[campaign.leader()];
}

/// The logarithm of a speed-up, capped so that the first leap from the reference is not all.
double credit(double before_ms, double after_ms) {
  return before_ms > clear_gain * after_ms ? std::log(std::min(before_ms / after_ms, 1.5)) : 0;
}

void offer(Island& island, const Member& member) {
  if (!island.elites.empty() && credit(island.elites.front().time_ms, member.time_ms) > 0) {
    island.steps_without_gain = 0;
  }
  island.admit(member);
}

bool is_new_approach(const Finding& finding, const Island& home, const Member& member) {
  if (finding.is_variant || !finding.idea || home.elites.empty()) return false;
  if (member.time_ms > hopeless_lag * home.elites.front().time_ms) return false;
  if (finding.idea->operation == Operation::fresh || !home.has_row(member.cell.row)) return true;
  return finding.idea->category == Category::algorithm && !home.is_occupied(member.cell);
}

bool is_opening(const Finding& finding) {
  return finding.idea && is_opening(*finding.idea);
}

/// Returns whether it founded a young lineage.
bool settle_on_islands(const Finding& finding, const Member& member, Campaign& campaign) {
  Island& home = home_of(finding, campaign);
  const bool founds = is_new_approach(finding, home, member);
  const Id lineage = finding.idea ? finding.idea->lineage : Id{};
  if (founds) home.protect(finding.idea->id, member);
  const bool is_starting_point =
      !finding.is_variant && (finding.kernel.model.empty() || is_opening(finding));
  for (Island& island : campaign.islands) {
    island.nurture(founds ? Id{} : lineage, member);
    if (&island == &home || island.holds(member.source) || island.elites.empty() ||
        (is_starting_point && island.reseedings == 0)) {
      offer(island, member);
    }
  }
  return founds;
}

void record_gain(Workshop& shop, Finding& finding, const Campaign& campaign, double time_ms) {
  Idea& idea = *finding.idea;
  const std::optional<Measurement> best = shop.measurement(campaign, idea.best_kernel);
  if (best && best->time_ms <= time_ms) return;
  idea.best_kernel = finding.kernel.id;
  if (const auto parent = shop.measurement(campaign, idea.parent_kernel)) {
    idea.gain = parent->time_ms / time_ms;
  } else if (idea.operation == Operation::fresh && idea.parent_kernel.empty()) {
    idea.gain = shop.assignments.at(finding.kernel.problem).validation.baseline_ms / time_ms;
  }
  const bool travels = idea.operation == Operation::refine && has_worked(idea);
  if (travels && std::ranges::count(shop.saved.proven, idea.id, &ProvenIdea::idea) == 0) {
    remember(shop.saved.proven, ProvenIdea{idea.id, campaign.target}, most_proven);
  }
}

/// A gain counts in full when it leads the problem, and in part when it only leads an island.
void reward(Workshop& shop, const Finding& finding, Campaign& campaign, double time_ms) {
  const Island& home = home_of(finding, campaign);
  if (home.elites.empty()) return;
  const double best_ms = campaign.best()->time_ms;
  const double local = credit(home.elites.front().time_ms, time_ms);
  const double gain = credit(best_ms, time_ms) + local * std::min(1.0, best_ms / time_ms) / 4;
  if (gain > 0) reward_for_gain(shop, finding.kernel, *finding.idea, gain);
}

/// A repeat of known machine code is still worth tuning if its source offers other knobs.
bool offers_new_knobs(const Workshop& shop, const Finding& finding) {
  const std::optional<Kernel> original = shop.memory.kernel(finding.judgement.duplicate_of);
  return original && !std::ranges::equal(parse_knobs(original->candidate.source),
                                         parse_knobs(finding.kernel.candidate.source), {},
                                         &Knob::values, &Knob::values);
}

void learn_from_success(Workshop& shop, Finding& finding, Campaign& campaign) {
  const Kernel& kernel = finding.kernel;
  const Measurement& measurement = *finding.judgement.measurement;
  const Member member = member_of(kernel, measurement, campaign.target);
  if (contains(campaign.contest.banned, member.source)) return;
  campaign.floor_ms = measurement.floor_ms;
  if (is_opening(finding)) campaign.opening.succeeded = true;
  const auto start_tuning = [&](bool young) {
    campaign.tuning.open(kernel, member.time_ms, young, campaign.best().value_or(member).time_ms);
  };
  const Id& original = finding.judgement.duplicate_of;
  if (!original.empty() && original != kernel.id && kernel.origin != Origin::reference) {
    if (!finding.is_variant && offers_new_knobs(shop, finding)) start_tuning(false);
    return;
  }
  if (kernel.origin == Origin::reference) campaign.reference = member;
  if (finding.idea) {
    reward(shop, finding, campaign, member.time_ms);
    record_gain(shop, finding, campaign, member.time_ms);
  }
  const bool founds = settle_on_islands(finding, member, campaign);
  campaign.contest.enter(member, measurement.case_times_ms);
  if (!finding.is_variant && kernel.origin != Origin::reference) {
    start_tuning(founds || kernel.model.empty() || is_opening(finding));
  }
}

void note_mistake(Campaign& campaign, const std::string& feedback) {
  std::string mistake = shortened(trim(feedback), max_mistake_length);
  if (mistake.empty() || contains(campaign.mistakes, mistake)) return;
  remember(campaign.mistakes, std::move(mistake), max_mistakes);
}

/// Inherited knob values may be all that is wrong, and the defaults cost no reply to try.
std::optional<Kernel> second_chance(const Kernel& kernel, Timestamp now) {
  const Kernel plain = make_kernel(kernel.problem, kernel.candidate.source, kernel.origin, now);
  if (kernel.origin != Origin::model || plain.id == kernel.id) return std::nullopt;
  return make_variant(kernel, plain.candidate.knobs, now);
}

}  // namespace

Step learn_from_verdict(Workshop& shop, const Kernel& kernel, const Judgement& judgement,
                        const Models& models, Timestamp now) {
  Campaign& campaign = shop.campaign(kernel.problem);
  const bool verified = judgement.verdict == Verdict::ok && judgement.measurement &&
                        judgement.measurement->time_ms > 0;
  const bool returning = std::erase(campaign.returning, kernel.id) +
                             std::erase(campaign.rejudging.awaited, kernel.id) !=
                         0;
  const bool retried = std::erase(campaign.second_chances, kernel.id) != 0;
  const bool tuned = kernel.origin == Origin::tuner || campaign.tuning.awaits(kernel);
  Finding finding{kernel, judgement, std::nullopt, tuned && !returning && !retried};
  if (!returning && !kernel.idea.empty()) finding.idea = shop.memory.idea(kernel.idea);
  if (kernel.id == campaign.awaited_reference) campaign.awaited_reference.clear();
  campaign.tuning.unhurried = models.empty();
  campaign.tuning.record(kernel,
                         verified ? std::optional(judgement.measurement->time_ms) : std::nullopt);

  if (finding.idea && kernel.origin == Origin::model && kernel.repairs == 0) {
    home_of(finding, campaign).steps_without_gain +=
        1.0 / (shop.settings.ideas * shop.settings.branches);
  }

  Step step;
  if (verified) {
    learn_from_success(shop, finding, campaign);
  } else if (finding.idea && !finding.is_variant) {
    if (std::optional<Kernel> retry = second_chance(kernel, now)) {
      remember(campaign.second_chances, retry->id, max_second_chances);
      return {.kernels = {std::move(*retry)}};
    }
    ++finding.idea->failures;
    if (!kernel.model.empty()) note_mistake(campaign, judgement.feedback);
    ask_to_mend_kernel(shop, kernel, judgement.feedback, models, now, step);
  }
  if (!finding.idea) return step;
  if (!finding.is_variant) ++finding.idea->attempts;
  if (!finding.is_variant || finding.idea->best_kernel == kernel.id) {
    step.ideas.push_back(std::move(*finding.idea));
  }
  return step;
}

Step learn_from_confirmation(Workshop& shop, const Kernel& kernel, const Confirmation& confirmation,
                             const Models& models, Timestamp now) {
  Campaign& campaign = shop.campaign(kernel.problem);
  const Judgement& judgement = confirmation.judgement;
  const Measurement first =
      shop.measurement(campaign, kernel.id).value_or(Measurement{confirmation.time_ms.value});
  const Member member = member_of(kernel, first, campaign.target);
  campaign.contest.settle(member, first.case_times_ms, confirmation);
  Step step;
  if (judgement.verdict == Verdict::ok) return step;

  campaign.expel(member.source);
  if (!judgement.family.empty() && !contains(campaign.promoted_families, judgement.family)) {
    campaign.promoted_families.push_back(judgement.family);
  }
  if (std::optional<Idea> idea = shop.memory.idea(kernel.idea)) {
    idea->failures = std::min(idea->failures + 1, idea->attempts);
    const std::optional<Kernel> best = shop.memory.kernel(idea->best_kernel);
    if (best && source_id(*best) == member.source) {
      idea->gain.reset();
      idea->best_kernel.clear();
    }
    step.ideas.push_back(std::move(*idea));
  }
  if (!kernel.model.empty()) note_mistake(campaign, judgement.feedback);
  ask_to_mend_kernel(shop, kernel, judgement.feedback, models, now, step);
  return step;
}

}  // namespace kevo
