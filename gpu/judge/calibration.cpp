#include "gpu/judge/calibration.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/judge/input_sets.hpp"

namespace kevo::gpu {
namespace {

constexpr double own_error_factor = 2;
constexpr double max_widening = 16;

/// Each output's size on normal inputs. One that is zero by cancellation even there has the size of
/// its terms.
std::vector<Norms> natural_sizes(const TruthSources& sources, const InputSet& set) {
  constexpr double vanished = 0x1p-16;
  Device& device = sources.device;
  const InputSet plain = plain_set(sources.problem, set.values, set.seed);
  ReferenceRuns runs(sources, plain, true);
  std::vector<HeldTensor> exact;
  for (const Operand& result : runs.run(*sources.references.fp64, 1)) {
    exact.push_back(hold(device, result.span, result.span.type));
  }
  std::vector<Norms> sizes;
  for (const Operand& result : runs.run(*sources.references.perturbed, 1)) {
    const Elements expected = device.elements(exact[sizes.size()].span);
    const Difference all =
        merged(device.compare({device.elements(result.span), expected, rows_of(result.extents)}));
    const auto count = static_cast<double>(result.span.count);
    const Norms own{std::sqrt(all.expected_squares / count), all.expected_max};
    const Norms terms = error_norms(all, count).times(1 / product_perturbation);
    sizes.push_back(own.max < vanished * terms.max ? terms : own);
  }
  return sizes;
}

bool spreads_by_default(const TruthSources& sources, const InputSet& set,
                        const ExpectedOutput& output) {
  if (set.lead == usual_lead(sources.problem)) return false;
  // A mask that leaves most of the output finite is meant as one.
  return set.family->overlay != Overlay::Kind::mask ||
         4 * output.non_finite > output.values.span.count;
}

std::string remark_on(const std::string& baseline, double ratio) {
  const std::string start = fmt::format("On the same inputs the baseline, {}, ", baseline);
  if (!std::isfinite(ratio)) return start + "fails too";
  return start + fmt::format("{}, with {:.2g} times the allowed error",
                             ratio <= 1 ? "passes" : "fails too", ratio);
}

/// One of PyTorch's operators may cancel inside, as GELU's 1 + erf does for negative values. A row
/// that is lost to that is held only to the whole output's allowance. Returns the new error ratio.
double excuse_lost_rows(Device& device, ExpectedOutput& output, const Span& own) {
  if (output.tolerance.rows.empty()) return HUGE_VAL;
  const Tolerance before = output.tolerance;
  for (const std::int64_t row : output.check(device, own).bad_rows) {
    output.tolerance.rows[row].widen_to({before.whole.max, before.whole.max});
  }
  const double ratio = output.check(device, own).ratio;
  if (ratio > max_widening) output.tolerance = before;
  return ratio;
}

}  // namespace

void allow_for_cancellation(const TruthSources& sources, const InputSet& set, ReferenceRuns& fp64,
                            Truth& truth) {
  const Problem& problem = sources.problem;
  const double unit = problem.tolerance_factor * allowed_unit_error(problem.precision);
  const std::vector<Operand> results =
      fp64.try_run(sources.references.perturbed.get(), truth.rescale);
  std::vector<TermError> terms;
  for (const Operand& result : results) {
    const ExpectedOutput& output = truth.outputs[terms.size()];
    Comparison comparison = output.comparison(sources.device, result.span);
    comparison.probing = true;
    terms.push_back(term_error(output.segments, output.tolerance,
                               sources.device.compare(comparison), unit / product_perturbation));
  }
  // A chain of products responds a few times as much as one does, with nothing cancelling.
  const auto surely_cancels = [](const TermError& each) { return each.worst_row > 4; };
  if (std::ranges::none_of(terms, surely_cancels)) return;

  const std::vector<Norms> sizes = natural_sizes(sources, set);
  const double scale =
      max_widening * unit * set.family->margin * amplification(problem, set, truth.rescale);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (terms[i].worst_row <= 1) continue;
    Tolerance& tolerance = truth.outputs[i].tolerance;
    const Norms cap = sizes[i].times(scale);
    tolerance.whole.widen_to(
        {std::min(terms[i].whole.rms, cap.rms), std::min(terms[i].whole.max, cap.max)});
    for (Norms& row : tolerance.rows) row.widen_to({tolerance.whole.max, tolerance.whole.max});
  }
}

void find_unspecified(const TruthSources& sources, const InputSet& set, ReferenceRuns& fp64,
                      Truth& truth) {
  for (const auto& program : sources.references.other_choices) {
    truth.add_alternates(sources.device, Role::other_choice,
                         fp64.try_run(program.get(), truth.rescale));
  }
  if (set.family->overlay != Overlay::Kind::nan || !sources.references.fp64) return;
  // Of unlike sizes, so that an even function tells them apart.
  for (const double stand_in : {1000.0, -30.0}) {
    truth.add_alternates(
        sources.device, Role::without_nan,
        fp64.run(*sources.references.fp64, truth.rescale, {.nan_stand_in = stand_in}),
        [](const Span& span) { return is_floating(span.type); });
  }
}

void allow_for_own_error(const TruthSources& sources, const InputSet& set, ReferenceRuns& declared,
                         Truth& truth) {
  const std::vector<Operand> results =
      declared.try_run(sources.references.single.get(), truth.rescale,
                       {.bits = operand_bits(sources.problem.precision)});
  for (std::size_t i = 0; i < results.size(); ++i) {
    ExpectedOutput& output = truth.outputs[i];
    double ratio = output.check(sources.device, results[i].span).ratio;
    if (ratio > max_widening && sources.problem.defined_in_python()) {
      ratio = excuse_lost_rows(sources.device, output, results[i].span);
    }
    // Beyond the cap the reference does not work to the precision class, and shows nothing.
    if (ratio > max_widening) continue;
    output.tolerance.multiply(std::clamp(own_error_factor * ratio, 1.0, max_widening));
  }
  // PyTorch's own result is what its user gets today. A reference in float is only kevo's making,
  // but it shows the ties that are exact in fp64 alone.
  if (sources.problem.defined_in_python() || set.family->pattern == Pattern::halves) {
    truth.add_alternates(sources.device, Role::own, results);
  }
}

/// A kernel that works in tiles multiplies what it masks by zero, and so spreads a NaN there. That
/// is as right as the user's own code is. With none, it is taken to be right for every input but
/// the main one: the values of a causal attention, say, or the weights of a padded convolution.
void consult_baseline(const TruthSources& sources, const InputSet& set, ReferenceRuns& declared,
                      Truth& truth) {
  const Baseline* baseline = sources.references.baseline();
  const std::vector<Operand> results =
      declared.try_run(baseline != nullptr ? baseline->program.get() : nullptr, truth.rescale);
  const bool is_users_own = !results.empty() && baseline->label.name != plain_reference_name;
  double worst = results.empty() ? HUGE_VAL : 0;
  for (std::size_t i = 0; i < truth.outputs.size(); ++i) {
    ExpectedOutput& output = truth.outputs[i];
    if (set.family->is_non_finite()) {
      output.excuses.spreading =
          is_users_own
              ? merged(sources.device.compare(output.comparison(sources.device, results[i].span)))
                    .spread
              : spreads_by_default(sources, set, output);
    }
    if (!results.empty())
      worst = std::max(worst, output.check(sources.device, results[i].span).ratio);
  }
  if (baseline != nullptr) truth.baseline_remark = remark_on(baseline->label.name, worst);
}

}  // namespace kevo::gpu
