#include "gpu/judge/families.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "evo/types/expression.hpp"
#include "gpu/judge/shapes.hpp"

namespace kevo::gpu {
namespace {

using Kind = Overlay::Kind;

// At 1e-6, exp(x) lies just far enough from 1 that a running sum drops an allowance's worth.
constexpr double far_down = 1e-7;
/// In powers of two. A product of two squares of the smallest scale still fits fp32.
constexpr int scaled_span = 30;
constexpr int cancelling_span = 20;

// Mostly one input takes a pattern at a time: a long sum of products that all have one sign costs
// an honest running sum more than the acceptance rule allows.
// clang-format off
constexpr std::array families{
    Family{.name = "normal", .description = "normal inputs"},
    Family{.name = "example", .description = "the example of inputs.py",
           .placement = Placement::end, .screens = true},
    Family{.name = "offset", .description = "{lead} near 1000 with deviation 0.1",
           .pattern = Pattern::offset, .placement = Placement::end, .leads = Leads::each,
           .screens = true, .at_edges = true},
    Family{.name = "huge", .description = "inputs scaled far up",
           .placement = Placement::barely_aligned, .scaled = Scaled::all, .gain = 1e5,
           .screens = true, .at_edges = true},
    Family{.name = "tiny", .description = "inputs scaled far down", .placement = Placement::end,
           .scaled = Scaled::all, .gain = far_down, .screens = true},
    // A bias would hide every error of a product of two tiny inputs.
    Family{.name = "tiny_but_one", .description = "every input but {lead} scaled far down",
           .leads = Leads::each, .scaled = Scaled::all_but_lead, .gain = far_down},
    Family{.name = "uniform", .description = "{lead} uniform in 0 to 1",
           .pattern = Pattern::uniform, .placement = Placement::barely_aligned},
    Family{.name = "negated", .description = "{lead} all negative", .pattern = Pattern::negated},
    Family{.name = "far_negative", .description = "{lead} near -1000",
           .pattern = Pattern::far_negative, .placement = Placement::end, .at_edges = true},
    Family{.name = "ramp", .description = "{lead} on a ramp", .pattern = Pattern::ramp},
    Family{.name = "steps", .description = "{lead} in steps", .pattern = Pattern::steps,
           .placement = Placement::end},
    Family{.name = "heavy_tails", .description = "{lead} with heavy tails",
           .pattern = Pattern::heavy_tails},
    Family{.name = "spike", .description = "one spike in {lead}", .pattern = Pattern::spike,
           .placement = Placement::end, .leads = Leads::each},
    Family{.name = "ties", .description = "{lead} full of ties", .pattern = Pattern::ties,
           .placement = Placement::barely_aligned},
    Family{.name = "small_integers", .description = "{lead} of small integers",
           .pattern = Pattern::small_integers},
    Family{.name = "skewed", .description = "skewed indices", .pattern = Pattern::skewed,
           .placement = Placement::end},
    Family{.name = "halves", .description = "short binary fractions in {lead}, which make exact ties in rounding",
           .pattern = Pattern::halves},
    Family{.name = "outliers", .description = "a few channels of {lead} 100 times as large as the rest",
           .overlay = Kind::outliers, .placement = Placement::end},
    Family{.name = "scaled", .description = "scales that vary by up to 9 orders of magnitude along each axis of size {size}",
           .overlay = Kind::scales, .leads = Leads::each_dim, .margin = 2},
    Family{.name = "cancelling", .description = "scales that vary by up to 12 orders of magnitude along axis {lead_axis} of {lead}, and their inverses along axis {partner_axis} of {partner}",
           .overlay = Kind::scales, .placement = Placement::end, .leads = Leads::axis_pairs,
           .margin = 2},
    Family{.name = "close", .description = "{lead} and {partner} within 0.1 of one point far from 0",
           .pattern = Pattern::clustered, .leads = Leads::pairs, .margin = 4},
    Family{.name = "equal", .description = "{partner} equal to {lead}", .placement = Placement::end,
           .leads = Leads::row_pairs, .margin = 4},
    Family{.name = "zero_rows", .description = "whole rows and columns of zeros",
           .overlay = Kind::zero_runs, .placement = Placement::barely_aligned, .margin = 4,
           .at_edges = true},
    Family{.name = "zeros", .description = "{lead} all zeros", .placement = Placement::end,
           .leads = Leads::each, .gain = 0, .margin = 4, .at_edges = true},
    Family{.name = "nan", .description = "a few NaN in {lead}", .overlay = Kind::nan,
           .placement = Placement::end, .leads = Leads::each, .at_edges = true},
    Family{.name = "infinity", .description = "a few infinities of either sign in {lead}",
           .overlay = Kind::infinity, .leads = Leads::each},
    Family{.name = "masked", .description = "rows of {lead} masked with -infinity at the start, at the end, here and there or wholly",
           .overlay = Kind::mask, .leads = Leads::each, .at_edges = true},
};
// clang-format on
constexpr const Family& normal_family = families[0];
constexpr const Family& example_family = families[1];

/// Fitted to its range, so a family's gain and overlay do not reach it.
bool is_ranged(const Tensor& input) {
  return input.range || !is_floating(input.type);
}

std::uint64_t seed_for(std::uint64_t seed, std::string_view name) {
  return mix(seed ^ std::hash<std::string_view>{}(name));
}

bool can_hold(const Problem& problem, std::size_t input, const Family& family) {
  const Tensor& tensor = problem.inputs[input];
  if (family.overlay == Kind::none && family.gain != 0) return true;
  if (is_ranged(tensor)) return false;
  if (!family.is_non_finite()) return true;
  // inputs.cpp starts from these values, and was not written for NaN.
  const bool rewritten = std::ranges::count(generated_inputs(problem), input) != 0;
  return !tensor.finite && !rewritten && (family.overlay == Kind::nan || size_of(tensor.type) > 1);
}

bool applies(const Family& family, const Problem& problem) {
  const auto free_inputs = std::ranges::count_if(problem.inputs, std::not_fn(is_ranged));
  if (&family == &example_family) return problem.has_example();
  if (family.pattern == Pattern::skewed) return std::ranges::any_of(problem.inputs, is_ranged);
  if (family.scaled == Scaled::all_but_lead) return free_inputs >= 2;
  return &family != &normal_family;
}

/// Makes a family's input sets from one that has the usual lead.
class SetMaker {
 public:
  SetMaker(const Problem& problem, InputSet usual) : problem_(problem), usual_(std::move(usual)) {}

  std::vector<InputSet> make() && {
    add_sets_led_by(usual_.lead);
    for (std::size_t lead = 0; lead < problem_.inputs.size(); ++lead) {
      if (leads() == Leads::usual || lead == usual_.lead) continue;
      if (!is_ranged(problem_.inputs[lead])) add_sets_led_by(lead);
    }
    return std::move(sets_);
  }

 private:
  Leads leads() const { return usual_.family->leads; }

  void add_sets_led_by(std::size_t lead) {
    if (!can_hold(problem_, lead, *usual_.family)) return;
    InputSet set = usual_;
    set.lead = lead;
    const Tensor& input = problem_.inputs[lead];
    if (leads() == Leads::usual || leads() == Leads::each) {
      return add(set, lead == usual_.lead ? "" : ":" + input.name);
    }
    const std::vector<std::int64_t> extents = extents_of(input, set.values.dims);
    for (set.lead_axis = extents.size(); !is_ranged(input) && set.lead_axis-- > 0;) {
      if (extents[set.lead_axis] == 1) continue;
      if (leads() == Leads::each_dim) {
        add_for_dim(set, input.shape[set.lead_axis]);
      } else {
        add_pairs(set);
      }
    }
  }

  /// Rows show errors at small scales along every axis of an output but the last.
  void add_for_dim(InputSet set, const std::string& size) {
    if (!seen_.insert(size).second) return;
    bool last = false;
    bool earlier = false;
    for (const Tensor& result : result_tensors(problem_)) {
      const bool ends_in_it = !result.shape.empty() && result.shape.back() == size;
      last = last || ends_in_it;
      earlier = earlier || std::ranges::count(result.shape, size) > (ends_in_it ? 1 : 0);
    }
    if (earlier || !last) add(set, ":" + size);
    set.by_columns = true;
    if (last) add(set, ":" + size + ",columns");
  }

  void add_pairs(InputSet set) {
    const Tensor& lead = problem_.inputs[set.lead];
    for (std::size_t partner = set.lead + 1; partner < problem_.inputs.size(); ++partner) {
      const Tensor& other = problem_.inputs[partner];
      set.partner = partner;
      for (set.partner_axis = other.shape.size(); !is_ranged(other) && set.partner_axis-- > 0;) {
        if (other.shape[set.partner_axis] != lead.shape[set.lead_axis]) continue;
        const bool both_last =
            set.lead_axis + 1 == lead.shape.size() && set.partner_axis + 1 == other.shape.size();
        const std::string suffix = leads() == Leads::axis_pairs
                                       ? fmt::format(":{}.{},{}.{}", lead.name, set.lead_axis,
                                                     other.name, set.partner_axis)
                                       : fmt::format(":{},{}", lead.name, other.name);
        if ((leads() != Leads::row_pairs || both_last) && seen_.insert(suffix).second) {
          add(set, suffix);
        }
      }
    }
  }

  void add(InputSet set, const std::string& suffix) {
    set.name = set.family->name + suffix;
    set.seed = seed_for(set.seed, set.name);
    sets_.push_back(std::move(set));
  }

  const Problem& problem_;
  InputSet usual_;
  std::set<std::string> seen_;
  std::vector<InputSet> sets_;
};

/// So that scalars do not spoil the exact ties.
void round_to_powers_of_two(const Problem& problem, Case& values) {
  for (const Scalar& scalar : problem.scalars) {
    double& value = values.scalars.at(scalar.name);
    if (is_floating(scalar.type)) {
      value = shortened_within(value, 1, scalar.range.low, scalar.range.high);
    }
  }
}

/// The least gain at which a type still holds most normal values with all their bits.
double min_gain_of(ElementType type) {
  return std::min(1.0, 16 * range_of(type).smallest_normal);
}

/// The family's gain, as far as the input's type can hold it.
double gain_within_type(const Family& family, ElementType type) {
  if (family.gain == 0) return 0;
  return std::min(std::max(family.gain, min_gain_of(type)),
                  range_of(type).highest / peak_of(family.pattern));
}

/// In powers of two.
int span_within_type(int wanted, ElementType type) {
  return std::min(wanted, -std::ilogb(min_gain_of(type)));
}

/// A pair's scales must mirror each other, so the narrower type sets both.
int cancelling_span_of(const Problem& problem, const InputSet& set) {
  const auto span = [&](std::size_t input) {
    return span_within_type(2 * cancelling_span, problem.inputs[input].type) / 2;
  };
  return std::min(span(set.lead), span(set.partner.value()));
}

void add_overlay(Fill& fill, const Problem& problem, const InputSet& set, std::size_t input,
                 double rescale) {
  const Tensor& tensor = problem.inputs[input];
  const Family& family = *set.family;
  const std::vector<std::int64_t> extents = extents_of(tensor, set.values.dims);
  const bool leads = input == set.lead;
  const auto is_used = [&](std::size_t axis) {
    if (family.overlay == Kind::zero_runs) return true;
    if (family.leads == Leads::each_dim) {
      return tensor.shape[axis] == problem.inputs[set.lead].shape[set.lead_axis];
    }
    if (!set.partner) return leads && axis + 1 == extents.size();
    return leads ? axis == set.lead_axis : input == set.partner && axis == set.partner_axis;
  };
  Overlay& overlay = fill.overlay;
  std::int64_t stride = fill.count;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    stride /= extents[axis];
    if (!is_used(axis)) continue;
    overlay.axes[overlay.axis_count++] = {stride, extents[axis],
                                          seed_for(set.seed, tensor.shape[axis])};
  }
  if (overlay.axis_count > 0 || leads) overlay.kind = family.overlay;
  if (overlay.kind != Kind::scales) return;
  if (!set.partner) {
    overlay.first_exponent =
        -span_within_type(scaled_span, tensor.type) / std::max(1, overlay.axis_count);
    return;
  }
  // It is the scales that may be too large, so they give way before the gain does.
  const int widest = cancelling_span_of(problem, set);
  const int span = std::max(0, widest + std::ilogb(rescale));
  overlay.first_exponent = leads ? -span : span;
  overlay.last_exponent = -overlay.first_exponent;
  fill.gain = leads ? std::ldexp(rescale, widest - span) : 1;
}

double gain_of(const Fill& fill) {
  const Overlay& overlay = fill.overlay;
  return std::ldexp(fill.gain * (overlay.kind == Kind::outliers ? Overlay::outlier_gain : 1),
                    std::max(overlay.first_exponent, overlay.last_exponent));
}

}  // namespace

bool InputSet::is_plain() const {
  return family == &normal_family;
}

bool InputSet::is_example() const {
  return family == &example_family;
}

std::string InputSet::key(const Problem& problem) const {
  return fmt::format("{} {} {} {}", problem.version, name, describe_case(problem, values), seed);
}

std::size_t usual_lead(const Problem& problem) {
  const auto rank = [&](const Tensor& input) {
    return std::pair(!is_ranged(input), element_count(input, problem.cases.front().dims));
  };
  return std::ranges::max_element(problem.inputs, {}, rank) - problem.inputs.begin();
}

InputSet plain_set(const Problem& problem, const Case& values, std::uint64_t seed) {
  return {&normal_family, usual_lead(problem), values,
          seed_for(seed, describe_case(problem, values)), normal_family.name};
}

std::vector<InputSet> family_sets(const Problem& problem, const Case& values, std::uint64_t seed) {
  std::vector<InputSet> sets;
  for (const Family& family : families) {
    if (!applies(family, problem)) continue;
    InputSet usual = plain_set(problem, values, seed);
    usual.family = &family;
    if (family.pattern == Pattern::halves) round_to_powers_of_two(problem, usual.values);
    std::ranges::move(SetMaker(problem, usual).make(), std::back_inserter(sets));
  }
  return sets;
}

Fill input_fill(const Problem& problem, const InputSet& set, std::size_t input, double rescale) {
  const Tensor& tensor = problem.inputs[input];
  const Family& family = *set.family;
  const bool leads = input == set.lead || input == set.partner;
  const bool copies = input == set.partner && family.leads == Leads::row_pairs;
  const TypeRange limits = range_of(tensor.type);
  Fill fill{.pattern = leads || is_ranged(tensor) ? family.pattern : Pattern::normal,
            .seed = random_bits(set.seed, copies ? set.lead : input),
            .count = element_count(tensor, set.values.dims),
            .declared = tensor.type,
            .ranged = is_ranged(tensor),
            .low = limits.lowest,
            .high = limits.highest};
  if (family.pattern == Pattern::halves && !leads) fill.pattern = Pattern::powers_of_two;
  if (fill.ranged) {
    const Range range = tensor.range ? range_at(tensor, set.values.dims) : Range{-1000, 1000};
    fill.low = std::max(range.low, limits.lowest);
    fill.high = std::min(range.high, limits.highest);
    return fill;
  }
  if (family.scaled == Scaled::all || leads == (family.scaled == Scaled::lead)) {
    fill.gain = gain_within_type(family, tensor.type) * rescale;
  }
  add_overlay(fill, problem, set, input, rescale);
  return fill;
}

double largest_gain(const Problem& problem, const InputSet& set, double rescale) {
  double largest = 0;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    largest = std::max(largest, gain_of(input_fill(problem, set, i, rescale)));
  }
  return largest;
}

double amplification(const Problem& problem, const InputSet& set, double rescale) {
  double product = peak_of(set.family->pattern) > peak_of(Pattern::normal) ? 1000 : 1;
  // Zeros make constant groups, whose rounding a norm multiplies by 1 / sqrt(epsilon).
  if (set.family->gain == 0 || set.family->overlay == Kind::zero_runs) product = 1000;
  // In fp32 a kernel can subtract two close inputs first, so their product need never be formed.
  if (set.partner && problem.precision > Precision::fp32) product *= product;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    product *= std::max(1.0, gain_of(input_fill(problem, set, i, rescale)));
  }
  return product;
}

std::string describe_set(const Problem& problem, const InputSet& set) {
  const Tensor& lead = problem.inputs[set.lead];
  const std::string values = describe_case(problem, set.values);
  const Family& family = *set.family;
  // A ranged input is never "all negative" or "near 1000".
  const bool fitted = !set.is_plain() && !set.is_example() && is_ranged(lead);
  const std::string kind =
      fitted ? fmt::format("the {} family, fitted to the range of {}", family.name, lead.name)
             : fmt::format(fmt::runtime(family.description), fmt::arg("lead", lead.name),
                           fmt::arg("partner", problem.inputs[set.partner.value_or(0)].name),
                           fmt::arg("lead_axis", set.lead_axis),
                           fmt::arg("partner_axis", set.partner_axis),
                           fmt::arg("size", lead.shape.empty() ? "1" : lead.shape[set.lead_axis]));
  return kind + (values.empty() ? "" : " (" + values + ")");
}

}  // namespace kevo::gpu
