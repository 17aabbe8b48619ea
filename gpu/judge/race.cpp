#include "gpu/judge/race.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <random>

#include "gpu/judge/statistics.hpp"

namespace kevo::gpu {
namespace {

/// The round counts after which the result is looked at. They share the chance of a false win.
constexpr std::array looks{16, 32, 64, 128, 256, 512};
constexpr double false_win_chance = 0.001;
/// Two loads of one kernel can differ steadily by a little, which no number of rounds averages out.
constexpr double min_gain = 1.003;
constexpr double published_alpha = 0.025;
constexpr double wanted_half_width = 0.005;
constexpr double seconds_for_precision = 2;
constexpr double seconds_for_decision = 20;

class Lane {
 public:
  Lane(const Contestant& contestant, const std::vector<Case>& cases)
      : contestant_(contestant), cases_(cases), samples_(cases.size()) {}

  bool is_taken() const { return static_cast<bool>(contestant_); }
  void sample(std::size_t case_index) { samples_[case_index].push_back(contestant_(case_index)); }
  const std::vector<double>& of_case(std::size_t case_index) const { return samples_[case_index]; }

  /// Each round's weighted mean over the cases.
  std::vector<double> rounds() const {
    double total_weight = 0;
    for (const Case& each : cases_) total_weight += each.weight;
    std::vector<double> means(samples_.front().size());
    for (std::size_t c = 0; c < cases_.size(); ++c) {
      for (std::size_t round = 0; round < means.size(); ++round) {
        means[round] += samples_[c][round] * cases_[c].weight / total_weight;
      }
    }
    return means;
  }

 private:
  const Contestant& contestant_;
  const std::vector<Case>& cases_;
  std::vector<std::vector<double>> samples_;
};

Interval gain_over(const Lane& rival, const Lane& challenger, double alpha) {
  return median_interval(ratios(rival.rounds(), challenger.rounds()), alpha);
}

bool is_precise(const Interval& interval) {
  return interval.high - interval.low <= 2 * wanted_half_width * interval.value;
}

/// `sure` is a gain's interval at the chance that one look is allowed.
bool is_won(const Interval& sure) {
  return sure.low > min_gain;
}

Interval case_gain(const Lane& rival, const Lane& challenger, std::size_t c, double alpha) {
  return median_interval(ratios(rival.of_case(c), challenger.of_case(c)), alpha);
}

void add_baseline_figures(Confirmation& result, const std::vector<Lane>& baselines,
                          const Lane& challenger) {
  result.baselines.clear();
  for (const Lane& baseline : baselines) {
    result.baselines.push_back({.time_ms = median(baseline.rounds()),
                                .speedup = gain_over(baseline, challenger, published_alpha)});
  }
  const auto fastest = std::ranges::min_element(result.baselines, {}, &BaselineTime::time_ms);
  result.baseline_ms = fastest->time_ms;
  result.speedup = fastest->speedup;
  const Lane& to_beat = baselines[fastest - result.baselines.begin()];
  result.worst_case_speedup = std::numeric_limits<double>::max();
  for (std::size_t c = 0; c < result.cases.size(); ++c) {
    result.cases[c].baseline_ms = median(to_beat.of_case(c));
    result.cases[c].speedup = case_gain(to_beat, challenger, c, published_alpha);
    result.worst_case_speedup = std::min(result.worst_case_speedup, result.cases[c].speedup.value);
  }
}

void add_case_figures(Confirmation& result, const Lane& champion, const Lane& challenger) {
  const double alpha = false_win_chance / static_cast<double>(looks.size() * result.cases.size());
  for (std::size_t c = 0; c < result.cases.size(); ++c) {
    CaseFigures& figures = result.cases[c];
    figures.time_ms = median_interval(challenger.of_case(c), published_alpha);
    if (!champion.is_taken()) continue;
    figures.gain = case_gain(champion, challenger, c, published_alpha);
    figures.wins = result.cases.size() == 1 ? result.crowned
                                            : is_won(case_gain(champion, challenger, c, alpha));
  }
}

}  // namespace

bool wins_anything(const Confirmation& confirmation) {
  return confirmation.crowned || std::ranges::any_of(confirmation.cases, &CaseFigures::wins);
}

Confirmation run_race(const Contestants& contestants, const std::vector<Case>& cases,
                      std::uint64_t seed, const std::function<double()>& seconds) {
  Lane challenger(contestants.challenger, cases);
  Lane champion(contestants.champion, cases);
  std::vector<Lane> baselines;
  baselines.reserve(contestants.baselines.size());
  std::vector<Lane*> order{&challenger};
  if (champion.is_taken()) order.push_back(&champion);
  for (const Contestant& baseline : contestants.baselines)
    order.push_back(&baselines.emplace_back(baseline, cases));
  std::mt19937_64 random(seed);

  const double start = seconds();
  Confirmation result{.crowned = !champion.is_taken(),
                      .cases = std::vector<CaseFigures>(cases.size())};
  bool decided = result.crowned;
  for (const int rounds : looks) {
    for (std::size_t c = 0; c < cases.size(); ++c) {
      for (int round = result.pairs; round < rounds; ++round) {
        std::ranges::shuffle(order, random);
        for (Lane* lane : order) lane->sample(c);
      }
    }
    result.pairs = rounds;
    result.time_ms = median_interval(challenger.rounds(), published_alpha);
    if (!baselines.empty()) add_baseline_figures(result, baselines, challenger);
    if (!decided) {
      const Interval sure = gain_over(champion, challenger, false_win_chance / looks.size());
      result.crowned = is_won(sure);
      decided = result.crowned || sure.high < min_gain;
    }
    add_case_figures(result, champion, challenger);
    const double spent = seconds() - start;
    const bool publishable = rounds > looks.front() && is_precise(result.speedup);
    const bool enough = !wins_anything(result) || publishable || spent > seconds_for_precision;
    if ((decided && enough) || spent > seconds_for_decision) break;
  }
  if (champion.is_taken()) result.gain = gain_over(champion, challenger, published_alpha);
  return result;
}

}  // namespace kevo::gpu
