#include "gpu/judge/truth.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/types/expression.hpp"
#include "gpu/judge/calibration.hpp"
#include "gpu/judge/shapes.hpp"
#include "util/error.hpp"

namespace kevo::gpu {
namespace {

enum class Fit { fits, overflows, underflows };

constexpr double rescale_step = 16;
constexpr int near_tie_draws = 8;
constexpr std::int64_t max_floats_with_near_ties = 1 << 26;

ElementType held_type(ElementType declared) {
  return is_floating(declared) && declared != ElementType::f64 ? ElementType::f32 : declared;
}

/// Of the problem's floating inputs.
double coarsest_spacing(const Problem& problem) {
  double spacing = 0;
  for (const Tensor& input : problem.inputs) {
    if (is_floating(input.type)) spacing = std::max(spacing, spacing_of(input.type));
  }
  return spacing;
}

bool is_jump(const Difference& response) {
  return response.error_max > response.expected_max / 2;
}

class TruthMaker {
 public:
  TruthMaker(const TruthSources& sources, const InputSet& set, const Refinement& refinement)
      : sources_(sources),
        device_(sources.device),
        problem_(sources.problem),
        set_(set),
        family_(*set.family),
        tensors_(result_tensors(problem_)),
        truth_{.effort = refinement.effort, .rescale = refinement.rescale} {
    for (const Tensor& tensor : tensors_) truth_.outputs.push_back({.declared = tensor.type});
  }

  Truth make(std::span<const Operand> kernel_results) && {
    runs_.emplace(sources_, set_, is_exact());
    const bool calibrated = truth_.effort == Effort::calibrated;
    if (calibrated && problem_.defined_in_python()) runs_->suggest(kernel_results);
    if (truth_.effort == Effort::rough) {
      choose_scale();
    } else {
      run_and_check_fit();
      hold_results();
      find_exact_ties();
    }
    measure_tolerances();
    if (truth_.effort != Effort::rough) find_near_ties();
    set_excuses();
    if (truth_.effort != Effort::rough) allow_for_cancellation(sources_, set_, *runs_, truth_);
    if (consults_baseline(set_, truth_.effort)) find_unspecified(sources_, set_, *runs_, truth_);
    runs_.reset();
    settle_values();
    if (consults_baseline(set_, truth_.effort)) {
      ReferenceRuns declared(sources_, set_, false);
      if (problem_.defined_in_python()) declared.suggest(kernel_results);
      if (calibrated) allow_for_own_error(sources_, set_, declared, truth_);
      consult_baseline(sources_, set_, declared, truth_);
    }
    return std::move(truth_);
  }

 private:
  /// If not, the baseline stands in for the fp64 reference, at the declared types.
  bool is_exact() const { return sources_.references.fp64 != nullptr; }

  const std::vector<Operand>& run(const Jitter& jitter = {}) {
    const References& references = sources_.references;
    return results_ = runs_->run(is_exact() ? *references.fp64 : *references.declared,
                                 truth_.rescale, jitter);
  }

  Segments segments_of(const Tensor& tensor, const std::vector<std::int64_t>& extents) const {
    const bool by_columns = set_.by_columns && !tensor.shape.empty() &&
                            tensor.shape.back() == problem_.inputs[set_.lead].shape[set_.lead_axis];
    return by_columns ? columns_of(extents) : rows_of(extents);
  }

  Fit run_and_check_fit() {
    run();
    sensitivities_.clear();
    Fit fit = Fit::fits;
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      ExpectedOutput& output = truth_.outputs[i];
      output.segments = segments_of(tensors_[i], results_[i].extents);
      const Elements values = device_.elements(results_[i].span);
      const std::vector<Difference> sizes = device_.compare({values, values, output.segments});
      sensitivities_.emplace_back(output.segments, sizes);
      if (!is_floating(tensors_[i].type)) continue;
      const Difference all = merged(sizes);
      output.non_finite = all.non_finite;
      const TypeRange range = range_of(tensors_[i].type);
      if ((all.non_finite > 0 && !family_.may_be_undefined()) ||
          all.expected_max > range.highest / 4) {
        fit = Fit::overflows;
      }
      if (fit == Fit::fits && all.expected_max < 1024 * range.smallest_normal) {
        fit = Fit::underflows;
      }
    }
    return fit;
  }

  /// Overflow and underflow in the output's type would hide a kernel's errors, or be taken for
  /// them.
  void run_until_it_fits() {
    const bool scaled_down = family_.gain > 0 && family_.gain < 1;
    for (int tries = 0; tries < 7; ++tries) {
      const Fit fit = run_and_check_fit();
      if (fit != (scaled_down ? Fit::underflows : Fit::overflows)) return;
      truth_.rescale *= scaled_down ? rescale_step : 1 / rescale_step;
    }
    truth_.rescale = 1;  // the scale is not the cause
    run_and_check_fit();
  }

  void choose_scale() {
    run_until_it_fits();
    hold_results();
    if (problem_.defined_in_python()) scale_down_until_steady();
  }

  /// Only a probe needs them in fp64.
  void hold_results() {
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const Span& span = results_[i].span;
      const bool probed = truth_.effort != Effort::rough;
      truth_.outputs[i].values = {};
      truth_.outputs[i].values =
          hold(device_, span, probed ? span.type : held_type(tensors_[i].type));
    }
  }

  std::vector<Difference> response(std::size_t output) {
    Comparison comparison = truth_.outputs[output].comparison(device_, results_[output].span);
    comparison.probing = true;
    return device_.compare(comparison);
  }

  /// Whether allowed rounding can carry an element across much of its output's range, or in a
  /// coarse precision class carries many elements across steps. Their RMS then follows the
  /// amplitude's root.
  bool jumps() {
    const double amplitude = probes_for(problem_.precision, Segments::longest).back().amplitude;
    run({amplitude, mix(1)});
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const std::vector<Difference> rows = response(i);
      const Difference all = merged(rows);
      const bool many_steps = all.error_squares > 1.5 * std::abs(amplitude) * all.expected_squares;
      if (is_jump(all)) return true;
      // Where scales vary, the whole output shows only the rows of the largest.
      const bool many_rows = 256 * std::ranges::count_if(rows, is_jump) > std::ssize(rows);
      if (many_rows && family_.overlay == Overlay::Kind::scales) return true;
      if (many_steps && problem_.precision > Precision::fp32) return true;
    }
    return false;
  }

  /// On huge inputs tanh or a clamp is a step, and rounding decides which side an element takes: no
  /// kernel could be right. A problem's author would give a range, but an imported one has none.
  void scale_down_until_steady() {
    while (largest_gain(problem_, set_, truth_.rescale) >= rescale_step && jumps()) {
      truth_.rescale /= rescale_step;
      run_and_check_fit();
      hold_results();
    }
  }

  void probe(const std::vector<Probe>& probes) {
    for (const Probe& each : probes) {
      run({each.amplitude, mix(each.draw + 1)});
      for (std::size_t i = 0; i < tensors_.size(); ++i) sensitivities_[i].add(each, response(i));
    }
  }

  void widen_tolerances() {
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      if (!is_floating(tensors_[i].type)) continue;
      truth_.outputs[i].tolerance.widen_to(sensitivities_[i].tolerance(
          problem_, family_.margin, is_exact() ? 0 : spacing_of(tensors_[i].type)));
    }
  }

  void measure_tolerances() {
    if (std::ranges::none_of(tensors_, is_floating, &Tensor::type)) return;
    std::int64_t min_row = Segments::longest;
    for (const ExpectedOutput& output : truth_.outputs) {
      min_row = std::min(min_row, output.segments.row_length);
    }
    const double min_amplitude = is_exact() ? 0 : coarsest_spacing(problem_);
    const std::vector<Probe> probes = probes_for(problem_.precision, min_row, min_amplitude);
    if (truth_.effort != Effort::rough) probe(probes);
    widen_tolerances();
    if (truth_.effort == Effort::calibrated) {
      probe(further_probes(probes));
      widen_tolerances();
    }
    for (ExpectedOutput& output : truth_.outputs) {
      if (output.segments.transposed) allow_columns_their_scale(output.tolerance);
    }
  }

  /// A column may be a single element, which is small by chance and not by its scale.
  void allow_columns_their_scale(Tolerance& tolerance) const {
    Overlay along_row = input_fill(problem_, set_, set_.lead, 1).overlay;
    along_row.axis_count = 1;
    along_row.axes[0].stride = 1;
    for (std::int64_t column = 0; column < std::ssize(tolerance.rows); ++column) {
      const double allowed = tolerance.whole.max * along_row.factor(column);
      tolerance.rows[column].widen_to({allowed, allowed});
    }
  }

  /// Here the arithmetic is exact, so the reference's way of rounding a half binds.
  void find_exact_ties() {
    if (family_.pattern != Pattern::halves || !is_exact()) return;
    for (const double amplitude : {0x1p-44, -0x1p-44}) {
      truth_.add_alternates(device_, Role::exact_tie, run({amplitude, mix(1), true}));
    }
  }

  /// An index or a quantised value may be any that allowed rounding could have led to. Equal values
  /// stay equal, so the reference's way of choosing among them still binds.
  void find_near_ties() {
    const auto is_wanted = [this](const Span& span) {
      return !is_floating(span.type) ||
             (truth_.effort == Effort::calibrated && span.count <= max_floats_with_near_ties);
    };
    if (problem_.truth != TruthKind::fp64 ||
        std::ranges::none_of(results_, is_wanted, &Operand::span))
      return;
    const double amplitude = problem_.tolerance_factor * allowed_unit_error(problem_.precision);
    for (int draw = 0; draw < near_tie_draws; ++draw) {
      run({draw % 2 == 0 ? amplitude : -amplitude, mix(draw / 2 + 1), true});
      truth_.add_alternates(device_, Role::near_tie, results_, is_wanted);
    }
  }

  void set_excuses() {
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      Excuses& excuses = truth_.outputs[i].excuses;
      excuses.any_for_nan = family_.may_be_undefined() && family_.overlay != Overlay::Kind::nan;
      // A weight of -infinity times a result near zero has either sign.
      excuses.any_for_infinity =
          family_.overlay == Overlay::Kind::mask && set_.lead != usual_lead(problem_);
      // A byte is a quantised value, and C++ does not say what NaN becomes as one.
      excuses.everything = family_.is_non_finite() && !is_floating(tensors_[i].type) &&
                           size_of(tensors_[i].type) == 1;
    }
  }

  void settle_values() {
    std::optional<ReferenceRuns> declared;
    if (problem_.truth == TruthKind::declared) {
      results_ = declared.emplace(sources_, set_, false)
                     .run(*sources_.references.declared, truth_.rescale);
    }
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      HeldTensor& values = truth_.outputs[i].values;
      const ElementType type = held_type(tensors_[i].type);
      if (!declared && values.span.type == type) continue;
      values = hold(device_, declared ? results_[i].span : values.span, type);
    }
  }

  const TruthSources& sources_;
  Device& device_;
  const Problem& problem_;
  const InputSet& set_;
  const Family& family_;
  std::vector<Tensor> tensors_;
  std::optional<ReferenceRuns> runs_;
  std::vector<Operand> results_;  ///< Of the last run.
  std::vector<Sensitivity> sensitivities_;
  Truth truth_;
};

}  // namespace

Comparison ExpectedOutput::comparison(Device& device, const Span& got) const {
  Comparison comparison{device.elements(got), device.elements(values.span), segments, excuses,
                        min_jump()};
  for (const auto& [role, alternate] : alternates) {
    comparison.alternates[comparison.alternate_count++] = {role, device.elements(alternate.span)};
  }
  return comparison;
}

Finding ExpectedOutput::check(Device& device, const Span& got) const {
  return apply_rule(segments, tolerance, device.compare(comparison(device, got)));
}

void Truth::add_alternates(Device& device, Role role, const std::vector<Operand>& results,
                           const std::function<bool(const Span&)>& is_wanted) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Span& span = results[i].span;
    if (is_wanted && !is_wanted(span)) continue;
    outputs[i].alternates.push_back({role, hold(device, span, held_type(outputs[i].declared))});
  }
}

std::int64_t Truth::bytes() const {
  std::size_t total = 0;
  for (const ExpectedOutput& output : outputs) {
    total += output.values.buffer->bytes() + output.tolerance.rows.size() * sizeof(Norms);
    for (const HeldAlternate& alternate : output.alternates)
      total += alternate.values.buffer->bytes();
  }
  return static_cast<std::int64_t>(total);
}

Truth compute_truth(const TruthSources& sources, const InputSet& set,
                    const Refinement& refinement) {
  const Problem& problem = sources.problem;
  const auto is_refusal = [&] {
    return set.family->may_be_undefined() && sources.device.is_usable();
  };
  try {
    return TruthMaker(sources, set, refinement).make(refinement.results);
  } catch (const ProblemCodeFailed&) {
    if (!is_refusal()) throw;
  } catch (const Fault& fault) {
    const char* fix = ". Give an input `finite = true` if it never holds such values";
    if (!is_refusal()) {
      throw Error(fmt::format("the {} of {} failed on {}: {}{}",
                              problem.baseline_is_truth() ? "baseline" : "reference", problem.name,
                              describe_set(problem, set), fault.what(),
                              set.family->is_non_finite() ? fix : ""));
    }
  }
  return {.effort = Effort::calibrated};
}

std::int64_t truth_working_bytes(const Problem& problem, const DimValues& dims, Effort effort) {
  const bool calibrated = effort == Effort::calibrated;
  std::int64_t bytes = Operands::bytes_for(problem, dims, true) * (calibrated ? 2 : 1) +
                       Operands::bytes_for(problem, dims, false);
  for (const Tensor& tensor : result_tensors(problem)) {
    const std::int64_t count = element_count(tensor, dims);
    const bool floating = is_floating(tensor.type);
    const bool has_near_ties = !floating || (calibrated && count <= max_floats_with_near_ties);
    const int copies = 1 + (has_near_ties ? near_tie_draws : 0) + (calibrated ? 7 : 0);
    bytes += count * (copies * size_of(held_type(tensor.type)) + (floating ? 8 : 0));
  }
  return bytes;
}

}  // namespace kevo::gpu
