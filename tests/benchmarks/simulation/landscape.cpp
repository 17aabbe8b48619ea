#include "tests/benchmarks/simulation/landscape.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

namespace kevo::simulation {
namespace {

struct Design {
  double first_time;
  double best_time;
  double popularity;
};
constexpr std::array<Design, designs> catalogue{
    {{2.0, 1.6, 0.4}, {2.4, 1.45, 0.3}, {2.8, 1.7, 0.2}, {3.4, 1.0, 0.1}}};
constexpr double reference_time = 40;
constexpr int helpful_techniques = 6;  // for each design; the others cost up to a tenth

constexpr double redesign_chance = 0.1;  // that an idea for a kernel is another design
constexpr double botch_chance = 0.3;     // that working code fails to realise its idea
constexpr double break_chance = 0.3;
constexpr double mend_chance = 0.6;
constexpr double polish_range = 0.04;
constexpr double knob_penalty = 0.04;  // for each step from the best value

}  // namespace

std::string source_of(const Program& program) {
  return fmt::format("// program {} {} {} {:d}\n{}void run(Args a) {{}}\n", program.design,
                     program.applied.to_ulong(), program.polish, program.broken,
                     program.design < 0 ? "" : "// knob A: 0, 1, 2\n// knob B: 0, 1, 2\n");
}

Program program_in(std::string_view source) {
  std::istringstream words{std::string(source.substr(source.find("program") + 7))};
  Program program;
  unsigned long applied = 0;
  words >> program.design >> applied >> program.polish >> program.broken;
  program.applied = applied;
  return program;
}

std::string words_for(const Change& change, Random& random) {
  constexpr std::array<std::string_view, 3> openings{"Use", "Try to apply", "We should switch to"};
  constexpr auto categories = std::array{"memory", "asynchrony", "compute", "parallelism"};
  const std::string_view opening = openings[random.below(openings.size())];
  if (change.is_design) return fmt::format("[algorithm] {} design_{}", opening, change.index);
  return fmt::format("[{}] {} technique_{}", categories[change.index % categories.size()], opening,
                     change.index);
}

Change change_in(std::string_view words) {
  return {.is_design = words.find("design_") != words.npos,
          .index = std::stoi(std::string(words.substr(words.find('_') + 1)))};
}

Change imagine(const Program& parent, Random& random) {
  std::vector<double> weights;
  const bool is_design = parent.design < 0 || random.chance(redesign_chance);
  for (int index = 0; index < (is_design ? designs : techniques); ++index) {
    const bool has_it = is_design ? index == parent.design : parent.applied[index];
    const double weight = is_design ? catalogue[index].popularity : 1;
    weights.push_back(has_it ? 0 : weight);
  }
  return {is_design, static_cast<int>(random.weighted(weights))};
}

Program implement(const Program& parent, const Change& change, Random& random) {
  Program child = parent;
  if (change.is_design) {
    child = {.design = change.index};
    for (auto extra = random.below(3); extra > 0; --extra)
      child.applied.set(random.below(techniques));
  } else if (!random.chance(botch_chance)) {
    child.applied.set(change.index);
  }
  child.polish = static_cast<int>(random.below(1000));
  child.broken = random.chance(break_chance);
  return child;
}

Program repair(Program program, Random& random) {
  program.polish = (program.polish + 1) % 1000;
  program.broken = !random.chance(mend_chance);
  return program;
}

Landscape::Landscape(Random& random) {
  for (int design = 0; design < designs; ++design) {
    std::array<double, techniques>& effects = effects_[design];
    for (double& effect : effects) effect = 1 + random.uniform() / 10;
    const double headroom = catalogue[design].best_time / catalogue[design].first_time;
    for (int placed = 0; placed < helpful_techniques;) {
      double& effect = effects[random.below(techniques)];
      if (effect < 1) continue;
      effect = std::pow(headroom, 1.0 / helpful_techniques);
      ++placed;
    }
    for (int& knob : best_knobs_[design]) knob = static_cast<int>(random.below(3));
  }
}

Problem Landscape::problem() {
  return {.name = "simulated",
          .description = "A simulated problem.",
          .target = Target::cpu,
          .files = {{"reference.cpp", source_of({})}},
          .version = id_of({"simulated"})};
}

Validation Landscape::validation() {
  return {.environment = {.target = Target::cpu, .device = "simulator"},
          .baseline = "the plain reference",
          .baseline_ms = reference_time};
}

double Landscape::tuned_time(const Program& program) const {
  if (program.design < 0) return reference_time;
  double time = catalogue[program.design].first_time * (1 + polish_range * program.polish / 1000);
  for (int index = 0; index < techniques; ++index) {
    if (program.applied[index]) time *= effects_[program.design][index];
  }
  return time;
}

Judgement Landscape::judge(const Program& program, const KnobValues& knobs) const {
  if (program.broken) return rejection(Verdict::wrong, "the result is wrong");
  Measurement measurement{.time_ms = tuned_time(program), .floor_ms = 0.9};
  if (program.design >= 0) {
    const auto [a, b] = best_knobs_[program.design];
    const auto steps = std::abs(knobs.at("A") - a) + std::abs(knobs.at("B") - b);
    measurement.time_ms *= 1 + knob_penalty * static_cast<double>(steps);
    // The design sets the grid's row, and one technique, helpful or not, its column.
    InstructionMix& mix = measurement.resources.instructions;
    mix[program.design < 2 ? "vector128" : "vector256"] = 1;
    mix["fma"] = program.design % 2 == 0 ? 1 : 100;
    mix["prefetch"] = program.applied[0] ? 1 : 0;
  }
  return {.verdict = Verdict::ok, .measurement = measurement};
}

}  // namespace kevo::simulation
