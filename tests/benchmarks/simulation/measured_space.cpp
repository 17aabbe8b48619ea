#include "tests/benchmarks/simulation/measured_space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "evo/tuning/tuner.hpp"
#include "util/error.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo::simulation {
namespace {

constexpr double near_enough = 1.02;
constexpr std::size_t max_values = 64;

template <class Number>
Number number_in(std::string_view cell) {
  cell = trim(cell);
  const auto number = parse_number<Number>(cell);
  if (!number) {
    throw Error(fmt::format("cannot read '{}'; knobs are integers and a time is a number", cell));
  }
  return *number;
}

void read_header(const std::vector<std::string_view>& cells, MeasuredSpace& space) {
  if (cells.size() < 2 || trim(cells.back()) != "time_ms") {
    throw Error("the header must list the knobs and then time_ms");
  }
  for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
    const std::string name(trim(cells[i]));
    if (std::ranges::count(space.knobs, name, &Knob::name) != 0) {
      throw Error(fmt::format("knob {} is named twice; keep one column", name));
    }
    space.knobs.push_back({.name = name});
  }
}

void read_row(const std::vector<std::string_view>& cells, MeasuredSpace& space) {
  if (cells.size() != space.knobs.size() + 1) {
    throw Error(fmt::format("a row needs {} cells, as the header has", space.knobs.size() + 1));
  }
  KnobValues setting;
  for (std::size_t i = 0; i < space.knobs.size(); ++i) {
    Knob& knob = space.knobs[i];
    const std::int64_t value = setting[knob.name] = number_in<std::int64_t>(cells[i]);
    if (std::ranges::count(knob.values, value) == 0) knob.values.push_back(value);
    if (knob.values.size() > max_values) {
      throw Error(fmt::format("knob {} may have at most {} values", knob.name, max_values));
    }
  }
  if (trim(cells.back()).empty()) return;
  const auto time = number_in<double>(cells.back());
  if (!std::isfinite(time) || time <= 0) throw Error("a time must be positive, or left empty");
  space.times[setting] = time;
}

}  // namespace

double MeasuredSpace::size() const {
  return KnobSpace(knobs).size();
}

double MeasuredSpace::best_time() const {
  return std::ranges::min(times | std::views::values);
}

MeasuredSpace parse_space(std::string_view csv, std::string_view file) {
  MeasuredSpace space;
  int line_number = 0;
  for (const std::string_view line : split(csv, '\n')) {
    ++line_number;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    try {
      (space.knobs.empty() ? read_header : read_row)(split(line, ','), space);
    } catch (const Error& error) {
      throw Error(fmt::format("{}:{}: {}", file, line_number, error.what()));
    }
  }
  if (space.times.empty()) throw Error(fmt::format("{} has no row with a time", file));
  return space;
}

MeasuredSpace rugged_space(std::uint64_t seed) {
  Random random{seed};
  MeasuredSpace space{.knobs = {{"M", {1, 2, 4, 8}},
                                {"N", {1, 2, 4, 8}},
                                {"STAGES", {1, 2, 3, 4, 5}},
                                {"WARPS", {1, 2, 4, 8}},
                                {"ORDER", {0, 1, 2}}}};
  const double best_area = 2 + 3 * random.uniform();
  const double best_stages = 2 + 3 * random.uniform();
  const double best_share = 1 + 2 * random.uniform();
  std::array<std::array<double, 3>, 9> order_effect{};
  for (auto& effects : order_effect) {
    for (double& effect : effects) effect = 0.15 * random.uniform();
  }
  const KnobSpace grid(space.knobs);
  Point point(grid.axes(), '0');
  for (int visited = 0; visited < grid.size(); ++visited, point = grid.after(point)) {
    const KnobValues knobs = grid.values_at(point);
    const auto log_of = [&](const char* name) { return std::log2(knobs.at(name)); };
    if ((knobs.at("M") + knobs.at("N")) * knobs.at("STAGES") > 40) continue;  // out of memory
    const double area = log_of("M") + log_of("N");
    const double share = area - log_of("WARPS");
    const double cost = 0.06 * std::pow(area - best_area, 2) +
                        0.05 * std::abs(log_of("M") - log_of("N")) +
                        0.3 * std::abs(log_of("STAGES") - std::log2(best_stages)) +
                        0.12 * std::abs(share - best_share) + (share > 3 ? 1.2 : 0) +  // spills
                        order_effect.at(knobs.at("M")).at(knobs.at("ORDER"));
    space.times[knobs] = std::exp(cost + 0.015 * random.normal());
  }
  return space;
}

int evaluations_by_tuner(const MeasuredSpace& space, int in_flight, Random& random) {
  const double goal = near_enough * space.best_time();
  Tuner tuner{.knobs = space.knobs};
  for (Knob& knob : tuner.knobs) {
    std::swap(knob.values.front(), knob.values[random.below(knob.values.size())]);
  }
  std::deque<KnobValues> out;
  for (int evaluations = 1;; ++evaluations) {
    while (std::ssize(out) < in_flight && !tuner.exhausted()) out.push_back(*tuner.next(random));
    const auto found = space.times.find(out.front());
    const bool valid = found != space.times.end();
    if (valid && found->second <= goal) return evaluations;
    tuner.record(out.front(), valid ? std::optional(found->second) : std::nullopt);
    out.pop_front();
  }
}

int evaluations_by_chance(const MeasuredSpace& space) {
  const double goal = near_enough * space.best_time();
  const auto good = static_cast<double>(
      std::ranges::count_if(space.times | std::views::values, [&](double t) { return t <= goal; }));
  const double size = space.size();
  int draws = 0;
  for (double all_missed = 1; all_missed > 0.5; ++draws) all_missed *= 1 - good / (size - draws);
  return draws;
}

}  // namespace kevo::simulation
