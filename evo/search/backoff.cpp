#include "evo/search/backoff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "evo/search/parameters.hpp"
#include "evo/search/search_state.hpp"

namespace kevo {
namespace {

/// However dear a model is, it gets some three rounds.
constexpr int min_replies_without_gain = 24;
/// A search that has gained for long is allowed a longer plateau.
constexpr double share_of_gainful_usd = 0.5;
constexpr int max_replies_without_idea = 8;
constexpr int first_wait_minutes = 10;
constexpr int max_wait_doublings = 5;

constexpr double near_floor_share = 0.9;
constexpr double at_floor_share = 0.97;
/// A time well under the floor shows that the floor does not hold for this problem.
constexpr double max_credible_share = 1.03;

/// Setting the clock, either way, never lengthens a wait by more than itself.
bool is_within(int minutes, Timestamp since, Timestamp now) {
  return std::abs(now - since) < Timestamp{60'000} * minutes;
}

Backoff floor_backoff(const SearchState& state, const ProblemSearch& search,
                      const ProblemInfo& info) {
  const std::optional<Member> best = search.best();
  if (!best) return {};
  const double baseline_ms = info.validation.baseline_ms;
  const bool baseline_leads = baseline_ms > 0 && baseline_ms < best->time_ms;
  const double share = search.floor_ms / (baseline_leads ? baseline_ms : best->time_ms);
  // The floor assumes that the data is not in a cache.
  if (share < near_floor_share || share > max_credible_share ||
      std::ranges::count(info.problem.cases, CacheState::warm, &Case::cache) > 0 ||
      state.measurement(search, best->kernel).value_or(Measurement{}).below_floor) {
    return {};
  }
  const std::string where =
      fmt::format("{} is at {:.0f}% of the hardware's floor",
                  baseline_leads ? "the baseline" : "the best kernel", 100 * std::min(share, 1.0));
  if (share < at_floor_share) {
    return {Backoff::Cause::near_floor, false,
            fmt::format("{}, so at most {:.0f}% is left to gain", where, 100 / share - 100)};
  }
  return {Backoff::Cause::at_floor, true,
          where +
              ", so nothing is spent on new ideas; to spend anyway, give `kevo run` --past-floor, "
              "or set stop_at_floor = false under [budget]"};
}

}  // namespace

void GainRecord::spend(double usd, Timestamp now) {
  if (usd <= 0) return;
  usd_since += usd;
  ++replies_since;
  last_spent = now;
}

void GainRecord::follow(double time_ms) {
  if (best_ms > search_parameters.clear_gain * time_ms || best_ms == 0) {
    usd_before += usd_since;
    best_ms = time_ms;
    reset();
  }
  best_ms = std::max(best_ms, time_ms);  // the kernel that made the gain may have been withdrawn
}

void GainRecord::reset() {
  *this = {.best_ms = best_ms, .usd_before = usd_before};
}

bool GainRecord::stalled(const SpendingRules& rules) const {
  return replies_since >= min_replies_without_gain &&
         usd_since > std::max(rules.usd_without_gain, share_of_gainful_usd * usd_before);
}

void GainRecord::note_round(const SpendingRules& rules, Timestamp now) {
  if (!stalled(rules)) return;
  ++slow_rounds;
  last_spent = now;
}

Backoff backoff_of(const SearchState& state, const std::string& problem, const SpendingRules& rules,
                   Timestamp now) {
  const auto info = state.problems.find(problem);
  if (info == state.problems.end()) return {};
  const ProblemSearch& search = state.saved.problem_searches.at(problem).back();
  Backoff floor = rules.stop_at_floor ? floor_backoff(state, search, info->second) : Backoff{};
  if (floor.waits) return floor;

  if (const GainRecord& gains = search.gains; gains.stalled(rules)) {
    const int minutes = first_wait_minutes << std::min(gains.slow_rounds, max_wait_doublings);
    return {Backoff::Cause::no_gain, is_within(minutes, gains.last_spent, now),
            fmt::format("the last {} replies cost ${:.2f} and gained under 1%, so the next round "
                        "waits {} min; usd_without_gain under [budget] sets the limit",
                        gains.replies_since, gains.usd_since, minutes)};
  }
  if (search.barren_replies >= max_replies_without_idea) {
    return {Backoff::Cause::no_ideas, is_within(first_wait_minutes, search.last_barren, now),
            fmt::format("the last {} prompts for ideas were refused or gave no new one, so the "
                        "next waits {} min",
                        search.barren_replies, first_wait_minutes)};
  }
  return floor;
}

}  // namespace kevo
