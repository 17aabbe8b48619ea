#include "gpu/judge/input_sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "evo/types/expression.hpp"
#include "gpu/judge/shapes.hpp"

namespace kevo::gpu {
namespace {

// At 1e-6, exp(x) lies just far enough from 1 that a running sum drops an allowance's worth.
constexpr double far_down = 1e-7;

// Only one input takes a pattern at a time: a long sum of products that all have one sign costs an
// honest running sum more than the acceptance rule allows.
constexpr std::array families{
    Family{"normal", "normal inputs", Pattern::normal, Placement::start, false},
    Family{"example", "the example of inputs.py", Pattern::normal, Placement::end, false},
    Family{"offset", "{} near 1000 with deviation 0.1", Pattern::offset, Placement::end, false,
           true},
    Family{"huge", "inputs scaled far up", Pattern::normal, Placement::barely_aligned, false, false,
           Scaled::all, 1e5},
    Family{"tiny", "inputs scaled far down", Pattern::normal, Placement::end, false, false,
           Scaled::all, far_down},
    // A bias would hide every error of a product of two tiny inputs.
    Family{"tiny_but_one", "every input but {} scaled far down", Pattern::normal, Placement::start,
           true, true, Scaled::all_but_lead, far_down},
    Family{"uniform", "{} uniform in 0 to 1", Pattern::uniform, Placement::barely_aligned},
    Family{"negated", "{} all negative", Pattern::negated, Placement::start},
    Family{"far_negative", "{} near -1000", Pattern::far_negative, Placement::end},
    Family{"ramp", "{} on a ramp", Pattern::ramp, Placement::start},
    Family{"steps", "{} in steps", Pattern::steps, Placement::end},
    Family{"heavy_tails", "{} with heavy tails", Pattern::heavy_tails, Placement::start},
    Family{"spike", "one spike in {}", Pattern::spike, Placement::end, true, true},
    Family{"ties", "{} full of ties", Pattern::ties, Placement::barely_aligned},
    Family{"small_integers", "{} of small integers", Pattern::small_integers, Placement::start},
    Family{"skewed", "skewed indices", Pattern::skewed, Placement::end},
};
constexpr const Family& normal_family = families[0];
constexpr const Family& example_family = families[1];

/// Fitted to its range, so a family's gain does not reach it.
bool is_ranged(const Tensor& input) {
  return input.range || !is_floating(input.type);
}

/// The largest input, preferring those that can take any value.
std::size_t usual_lead(const Problem& problem) {
  const auto rank = [&](const Tensor& input) {
    return std::pair(!is_ranged(input), element_count(input, problem.cases.front().dims));
  };
  return std::ranges::max_element(problem.inputs, {}, rank) - problem.inputs.begin();
}

bool applies(const Family& family, const Problem& problem) {
  const auto free_inputs = std::ranges::count_if(problem.inputs, std::not_fn(is_ranged));
  if (&family == &example_family) return problem.has_example();
  if (family.pattern == Pattern::skewed) return std::ranges::any_of(problem.inputs, is_ranged);
  if (family.scaled == Scaled::all_but_lead) return free_inputs >= 2;
  return &family != &normal_family && !problem.inputs.empty();
}

std::uint64_t seed_for(std::uint64_t seed, std::string_view name) {
  return mix(seed ^ std::hash<std::string_view>{}(name));
}

std::vector<InputSet> family_sets(const Problem& problem, std::uint64_t seed) {
  const std::size_t usual = usual_lead(problem);
  std::vector<InputSet> sets;
  for (const Family& family : families) {
    for (std::size_t lead = 0; applies(family, problem) && lead < problem.inputs.size(); ++lead) {
      const Tensor& input = problem.inputs[lead];
      if (lead != usual && (!family.leads_with_each_input || is_ranged(input))) continue;
      const std::string name = family.name + (lead == usual ? "" : ":" + input.name);
      sets.push_back({&family, lead, problem.cases.front(), seed_for(seed, name), name});
    }
  }
  return sets;
}

void add_normal_sets(std::vector<InputSet>& sets, const Problem& problem,
                     const std::vector<Case>& cases, std::uint64_t seed) {
  for (const Case& values : cases) {
    sets.push_back({&normal_family, usual_lead(problem), values,
                    seed_for(seed, describe_case(problem, values)), normal_family.name});
  }
}

void add_edge_sets(std::vector<InputSet>& sets, const Problem& problem, int odd_count,
                   std::uint64_t seed) {
  std::mt19937_64 random(seed);
  add_normal_sets(sets, problem, edge_cases(problem, odd_count, random), seed);
}

/// The family's gain, as far as the input's type can hold it.
double gain_within_type(const Family& family, ElementType type) {
  const TypeRange range = range_of(type);
  const double most = range.highest / peak_of(family.pattern);
  return std::min(std::max(family.gain, std::min(1.0, 16 * range.smallest_normal)), most);
}

}  // namespace

std::uint64_t fresh_seed() {
  std::random_device source;
  return std::uint64_t{source()} << 32U | source();
}

bool InputSet::is_plain() const {
  return family == &normal_family;
}

bool InputSet::is_example() const {
  return family == &example_family;
}

std::string InputSet::key(const Problem& problem) const {
  return fmt::format("{} {} {} {}", problem.version, name, describe_case(problem, values), seed);
}

std::vector<InputSet> timed_sets(const Problem& problem, std::uint64_t seed) {
  std::vector<InputSet> sets;
  add_normal_sets(sets, problem, problem.cases, seed);
  return sets;
}

std::vector<InputSet> batch_of(const InputSet& set, int count) {
  std::vector<InputSet> batch(count, set);
  for (int i = 1; i < count; ++i) batch[i].seed = mix(batch[i - 1].seed);
  return batch;
}

std::vector<InputSet> screening_sets(const Problem& problem, const std::vector<std::string>& extra,
                                     std::uint64_t seed) {
  std::vector<InputSet> sets = family_sets(problem, seed);
  std::erase_if(sets, [&](const InputSet& set) {
    const bool usual = !set.family->held_out && set.name == set.family->name;
    return !usual && std::ranges::count(extra, set.name) == 0;
  });
  add_edge_sets(sets, problem, 2, seed);
  return sets;
}

std::vector<InputSet> confirmation_sets(const Problem& problem, std::uint64_t seed) {
  std::vector<InputSet> sets = family_sets(problem, seed);
  add_edge_sets(sets, problem, 8, seed);
  return sets;
}

Fill input_fill(const Problem& problem, const InputSet& set, std::size_t input, double rescale) {
  const Tensor& tensor = problem.inputs[input];
  const Family& family = *set.family;
  const bool leads = input == set.lead;
  const TypeRange limits = range_of(tensor.type);
  Fill fill{.pattern = leads || is_ranged(tensor) ? family.pattern : Pattern::normal,
            .seed = random_bits(set.seed, input),
            .count = element_count(tensor, set.values.dims),
            .declared = tensor.type,
            .ranged = is_ranged(tensor),
            .low = limits.lowest,
            .high = limits.highest};
  if (fill.ranged) {
    const Range range = tensor.range.value_or(Range{-1000, 1000});
    fill.low = std::max(range.low, limits.lowest);
    fill.high = std::min(range.high, limits.highest);
  } else if (family.scaled == Scaled::all || leads == (family.scaled == Scaled::lead)) {
    fill.gain = gain_within_type(family, tensor.type) * rescale;
  }
  return fill;
}

std::string describe_set(const Problem& problem, const InputSet& set) {
  const std::string lead = problem.inputs.empty() ? "" : problem.inputs[set.lead].name;
  const std::string values = describe_case(problem, set.values);
  const Family& family = *set.family;
  // A ranged input is never "all negative" or "near 1000".
  const bool fitted = !set.is_plain() && !set.is_example() && is_ranged(problem.inputs[set.lead]);
  return (fitted ? fmt::format("the {} family, fitted to the range of {}", family.name, lead)
                 : fmt::format(fmt::runtime(family.description), lead)) +
         (values.empty() ? "" : " (" + values + ")");
}

}  // namespace kevo::gpu
