#include "gpu/judge/race.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <set>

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
  Lane(const Contestant& contestant, const std::vector<Case>& cases, BaselineTime label = {})
      : contestant_(contestant), cases_(cases), label_(std::move(label)), samples_(cases.size()) {}

  bool is_taken() const { return static_cast<bool>(contestant_); }
  void sample(std::size_t c) {
    if (label_.covers(c)) samples_[c].push_back(contestant_(c));
  }
  void drop_last(std::size_t c) {
    if (label_.covers(c)) samples_[c].pop_back();
  }
  const std::vector<double>& of_case(std::size_t c) const { return samples_[c]; }
  void copy_case(const Lane& other, std::size_t c) { samples_[c] = other.samples_[c]; }

  /// Each round's weighted mean over the cases that `other` runs.
  std::vector<double> rounds_like(const Lane& other) const {
    double total_weight = 0;
    std::vector<double> means;
    for (std::size_t c = 0; c < cases_.size(); ++c) {
      if (!other.label_.covers(c)) continue;
      total_weight += cases_[c].weight;
      means.resize(samples_[c].size());
      for (std::size_t round = 0; round < means.size(); ++round) {
        means[round] += samples_[c][round] * cases_[c].weight;
      }
    }
    for (double& mean : means) mean /= total_weight;
    return means;
  }
  std::vector<double> rounds() const { return rounds_like(*this); }

 private:
  const Contestant& contestant_;
  const std::vector<Case>& cases_;
  BaselineTime label_;
  std::vector<std::vector<double>> samples_;
};

Interval gain_over(const Lane& rival, const Lane& challenger, double alpha) {
  return median_interval(ratios(rival.rounds(), challenger.rounds_like(rival)), alpha);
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
  for (std::size_t b = 0; b < baselines.size(); ++b) {
    result.baselines[b].time_ms = median(baselines[b].rounds());
    result.baselines[b].speedup = gain_over(baselines[b], challenger, published_alpha);
  }
  const std::vector<std::size_t> fastest = fastest_baselines(
      result.baselines, result.cases.size(),
      [&](std::size_t b, std::size_t c) { return median(baselines[b].of_case(c)); });
  Lane to_beat = challenger;
  result.worst_case_speedup = std::numeric_limits<double>::max();
  for (std::size_t c = 0; c < result.cases.size(); ++c) {
    to_beat.copy_case(baselines[fastest[c]], c);
    CaseFigures& figures = result.cases[c];
    figures.baseline = result.baselines[fastest[c]].name;
    figures.baseline_ms = median(to_beat.of_case(c));
    figures.speedup = case_gain(to_beat, challenger, c, published_alpha);
    result.worst_case_speedup = std::min(result.worst_case_speedup, figures.speedup.value);
  }
  result.baseline = name_of_fastest(result.baselines, fastest);
  result.baseline_ms = median(to_beat.rounds());
  result.speedup = gain_over(to_beat, challenger, published_alpha);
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

std::vector<std::size_t> fastest_baselines(
    const std::vector<BaselineTime>& baselines, std::size_t cases,
    const std::function<double(std::size_t, std::size_t)>& time_ms) {
  std::vector<std::size_t> fastest(cases);
  for (std::size_t c = 0; c < cases; ++c) {
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t b = 0; b < baselines.size(); ++b) {
      if (!baselines[b].covers(c) || time_ms(b, c) >= least) continue;
      least = time_ms(b, c);
      fastest[c] = b;
    }
  }
  return fastest;
}

std::string name_of_fastest(const std::vector<BaselineTime>& baselines,
                            const std::vector<std::size_t>& fastest) {
  const std::set<std::size_t> distinct(fastest.begin(), fastest.end());
  if (distinct.size() == 1) return baselines[fastest.front()].name;
  std::string text = distinct.size() == 2 ? "the faster of " : "the fastest of ";
  for (const std::size_t b : distinct) {
    if (b != *distinct.begin()) text += b == *distinct.rbegin() ? " and " : ", ";
    text += baselines[b].name;
  }
  return text;
}

Confirmation run_race(const Contestants& contestants, const std::vector<Case>& cases,
                      std::uint64_t seed, const std::function<double()>& seconds) {
  Lane challenger(contestants.challenger, cases);
  Lane champion(contestants.champion, cases);
  std::vector<Lane> baselines;
  baselines.reserve(contestants.baselines.size());
  std::vector<Lane*> order{&challenger};
  if (champion.is_taken()) order.push_back(&champion);
  std::vector<BaselineTime> labels = contestants.labels;
  labels.resize(contestants.baselines.size());
  for (std::size_t b = 0; b < labels.size(); ++b)
    order.push_back(&baselines.emplace_back(contestants.baselines[b], cases, labels[b]));
  std::mt19937_64 random(seed);

  const double start = seconds();
  Confirmation result{.baselines = std::move(labels),
                      .crowned = !champion.is_taken(),
                      .cases = std::vector<CaseFigures>(cases.size())};
  bool decided = result.crowned;
  for (const int rounds : looks) {
    for (std::size_t c = 0; c < cases.size(); ++c) {
      for (int round = result.pairs; round < rounds;) {
        std::ranges::shuffle(order, random);
        for (Lane* lane : order) lane->sample(c);
        if (contestants.must_repeat && contestants.must_repeat(c)) {
          for (Lane* lane : order) lane->drop_last(c);
        } else {
          ++round;
        }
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
    const bool enough = !result.wins_anything() || publishable || spent > seconds_for_precision;
    if ((decided && enough) || spent > seconds_for_decision) break;
  }
  if (champion.is_taken()) result.gain = gain_over(champion, challenger, published_alpha);
  return result;
}

}  // namespace kevo::gpu
