#include "gpu/judge/truth.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/types/expression.hpp"
#include "gpu/judge/operands.hpp"
#include "util/error.hpp"

namespace kevo::gpu {
namespace {

enum class Fit { fits, overflows, underflows };

constexpr double rescale_step = 16;

Difference merged(const std::vector<Difference>& parts) {
  Difference all;
  for (const Difference& part : parts) all.merge(part);
  return all;
}

std::vector<Tensor> result_tensors(const Problem& problem) {
  std::vector<Tensor> tensors = problem.inputs;
  std::erase_if(tensors, [](const Tensor& input) { return !input.inout; });
  tensors.insert(tensors.end(), problem.outputs.begin(), problem.outputs.end());
  return tensors;
}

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

class TruthMaker {
 public:
  TruthMaker(Device& device, const Problem& problem, const References& references,
             InputMaker& inputs, const InputSet& set)
      : device_(device),
        problem_(problem),
        references_(references),
        inputs_(inputs),
        set_(set),
        tensors_(result_tensors(problem)) {}

  Truth make() && {
    fp64_.emplace(device_, problem_, inputs_, set_.values.dims, is_exact());
    truth_.outputs.resize(tensors_.size());
    run_until_it_fits();
    hold_results();
    if (problem_.defined_in_python()) scale_down_until_steady();
    if (has_output(true)) measure_tolerances();
    if (has_output(false) && problem_.truth == TruthKind::fp64) find_near_ties();
    fp64_.reset();
    settle_values();
    return std::move(truth_);
  }

 private:
  /// If not, the baseline stands in for the fp64 reference, at the declared types.
  bool is_exact() const { return references_.fp64 != nullptr; }

  bool has_output(bool floating) const {
    return std::ranges::any_of(
        tensors_, [&](const Tensor& tensor) { return is_floating(tensor.type) == floating; });
  }

  void run_fp64(const Jitter& jitter = {}) {
    fp64_->stage(set_, truth_.rescale, jitter);
    Program& program = is_exact() ? *references_.fp64 : *references_.declared;
    program.run(fp64_->next_call(references_.seconds, false));
  }

  Fit run_and_check_fit() {
    run_fp64();
    Fit fit = Fit::fits;
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      ExpectedOutput& output = truth_.outputs[i];
      const Operand result = fp64_->results()[i];
      output.segments = rows_of(result.extents);
      if (!is_floating(tensors_[i].type)) continue;
      const Elements values = device_.elements(result.span);
      const Difference all = merged(device_.compare({values, values, output.segments}));
      output.unbounded = all.unbounded;
      const TypeRange range = range_of(tensors_[i].type);
      if (all.unbounded || all.expected_max > range.highest / 4) fit = Fit::overflows;
      if (fit == Fit::fits && all.expected_max < 1024 * range.smallest_normal) {
        fit = Fit::underflows;
      }
    }
    return fit;
  }

  /// Overflow and underflow in the output's type would hide a kernel's errors, or be taken for
  /// them.
  void run_until_it_fits() {
    const bool scaled_down = set_.family->gain < 1;
    for (int tries = 0; tries < 6; ++tries) {
      const Fit fit = run_and_check_fit();
      if (fit != (scaled_down ? Fit::underflows : Fit::overflows)) return;
      truth_.rescale *= scaled_down ? rescale_step : 1 / rescale_step;
    }
    truth_.rescale = 1;  // the scale is not the cause
    run_and_check_fit();
  }

  void hold_results() {
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const Span span = fp64_->results()[i].span;
      truth_.outputs[i].values = {};
      truth_.outputs[i].values = hold(device_, span, span.type);
    }
  }

  /// Whether allowed rounding can carry an element across much of its output's range.
  bool jumps() {
    run_fp64({probes_for(problem_.precision, Segments::longest).back().amplitude, mix(1)});
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const Span probed = fp64_->results()[i].span;
      const Difference all = merged(device_.compare(truth_.outputs[i].comparison(device_, probed)));
      if (all.error_max > all.expected_max / 2) return true;
    }
    return false;
  }

  /// On huge inputs tanh or a clamp is a step, and rounding decides which side an element takes: no
  /// kernel could be right. A problem's author would give a range, but an imported one has none.
  void scale_down_until_steady() {
    while (set_.family->gain > 1 && set_.family->gain * truth_.rescale >= rescale_step && jumps()) {
      truth_.rescale /= rescale_step;
      run_and_check_fit();
      hold_results();
    }
  }

  void measure_tolerances() {
    std::vector<Sensitivity> sensitivities;
    std::int64_t min_row = Segments::longest;
    for (const ExpectedOutput& output : truth_.outputs) {
      sensitivities.emplace_back(output.segments);
      min_row = std::min(min_row, output.segments.row_length);
    }
    const double min_amplitude = is_exact() ? 0 : coarsest_spacing(problem_);
    for (const Probe& probe : probes_for(problem_.precision, min_row, min_amplitude)) {
      run_fp64({probe.amplitude, mix(probe.draw + 1)});
      for (std::size_t i = 0; i < tensors_.size(); ++i) {
        const Span probed = fp64_->results()[i].span;
        sensitivities[i].add(probe, device_.compare(truth_.outputs[i].comparison(device_, probed)));
      }
    }
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      if (!is_floating(tensors_[i].type)) continue;
      truth_.outputs[i].tolerance =
          sensitivities[i].tolerance(problem_, is_exact() ? 0 : spacing_of(tensors_[i].type));
    }
  }

  /// An index or a quantised value may be any that allowed rounding could have led to. Exact ties
  /// stay exact, so the reference's way of breaking them still binds.
  void find_near_ties() {
    const double amplitude = problem_.tolerance_factor * allowed_unit_error(problem_.precision);
    for (int draw = 0; draw < Comparison::max_alternates; ++draw) {
      run_fp64({draw % 2 == 0 ? amplitude : -amplitude, mix(draw / 2 + 1), true});
      for (std::size_t i = 0; i < tensors_.size(); ++i) {
        if (is_floating(tensors_[i].type)) continue;
        truth_.outputs[i].alternates.push_back(
            hold(device_, fp64_->results()[i].span, tensors_[i].type));
      }
    }
  }

  void settle_values() {
    std::optional<Operands> declared;
    if (problem_.truth == TruthKind::declared) {
      declared.emplace(device_, problem_, inputs_, set_.values.dims, false);
      declared->stage(set_, truth_.rescale);
      references_.declared->run(declared->next_call(references_.seconds, false));
    }
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      HeldTensor& values = truth_.outputs[i].values;
      const Span source = declared ? declared->results()[i].span : values.span;
      values = hold(device_, source, held_type(tensors_[i].type));
    }
  }

  Device& device_;
  const Problem& problem_;
  const References& references_;
  InputMaker& inputs_;
  const InputSet& set_;
  std::vector<Tensor> tensors_;
  std::optional<Operands> fp64_;
  Truth truth_;
};

}  // namespace

Comparison ExpectedOutput::comparison(Device& device, const Span& got) const {
  Comparison comparison{device.elements(got), device.elements(values.span), segments};
  for (const HeldTensor& alternate : alternates) {
    comparison.alternates[comparison.alternate_count++] = device.elements(alternate.span);
  }
  return comparison;
}

std::int64_t Truth::bytes() const {
  std::size_t total = 0;
  for (const ExpectedOutput& output : outputs) {
    total += output.values.buffer->bytes() * (1 + output.alternates.size());
  }
  return static_cast<std::int64_t>(total);
}

Truth compute_truth(Device& device, const Problem& problem, const References& references,
                    InputMaker& inputs, const InputSet& set) {
  try {
    return TruthMaker(device, problem, references, inputs, set).make();
  } catch (const Fault& fault) {
    throw Error(fmt::format("the {} of {} failed on {}: {}",
                            problem.baseline_is_truth() ? "baseline" : "reference", problem.name,
                            describe_set(problem, set), fault.what()));
  }
}

std::int64_t truth_working_bytes(const Problem& problem, const DimValues& dims) {
  std::int64_t bytes = Operands::bytes_for(problem, dims, true);
  for (const Tensor& tensor : result_tensors(problem)) {
    const int copies = 1 + Comparison::max_alternates;
    bytes += element_count(tensor, dims) *
             (is_floating(tensor.type) ? size_of(ElementType::f64) : copies * size_of(tensor.type));
  }
  return bytes;
}

}  // namespace kevo::gpu
