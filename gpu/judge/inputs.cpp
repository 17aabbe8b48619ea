#include "gpu/judge/inputs.hpp"

#include <fmt/format.h>

#include <deque>

#include "evo/types/expression.hpp"
#include "gpu/judge/shapes.hpp"
#include "gpu/sandbox/runner.hpp"

namespace kevo::gpu {
namespace {

constexpr double generator_seconds = 60;

void add_sentinels(Fill& fill, const std::vector<double>& values) {
  Sentinels& sentinels = fill.sentinels;
  for (const double value : values) {
    const double rounded = round_to(fill.declared, value);
    if (sentinels.count == Sentinels::max_count || sentinels.contains(rounded)) continue;
    sentinels.values[sentinels.count++] = rounded;
  }
}

}  // namespace

void InputValues::write(Device& device, const Span& span) const {
  Fill fill = pattern;
  if (given) fill.given = device.elements(given->span);
  device.fill(span, fill);
}

InputMaker::InputMaker(Device& device, const Problem& problem, std::optional<Binary> generator,
                       const WorkerLimits& limits)
    : device_(device),
      problem_(problem),
      generator_(std::move(generator)),
      python_(load_torch_generator(device, problem, limits)),
      data_(device, problem) {}

std::vector<InputValues> InputMaker::values(const InputSet& set, double rescale) {
  const std::string key = fmt::format("{} {}", set.key(problem_), rescale);
  if (key != last_key_) {
    last_key_.clear();
    last_values_.clear();  // an example takes as much memory as the inputs themselves
    last_values_ = make(set, rescale);
    last_key_ = key;
  }
  return last_values_;
}

std::vector<InputValues> InputMaker::other_values(const InputSet& set) const {
  InputSet other = set;
  other.seed = mix(~set.seed);
  return make(other, 1, false);
}

std::vector<InputValues> InputMaker::make(const InputSet& set, double rescale,
                                          bool real_data) const {
  real_data = real_data && (set.is_plain() || set.is_example());
  std::vector<InputValues> values(problem_.inputs.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Tensor& input = problem_.inputs[i];
    Fill& pattern = values[i].pattern = input_fill(problem_, set, i, rescale);
    if (const DataInput* data = data_.find(input, set.values)) {
      add_sentinels(pattern, data->sentinels);
      if (data->is_mask) pattern.sentinels.share = 1;
      // Integers may be an index, which only its own values keep valid.
      if (real_data || !is_floating(input.type)) values[i] = {pattern, data->tensor, data->source};
    }
    add_sentinels(pattern, input.sentinels);
  }
  if (generator_) run_native(set, values);
  if (python_) run_python("inputs", set, real_data, values);
  if (python_ && real_data && set.is_example()) run_python("example", set, false, values);
  return values;
}

/// Gives the values a tensor of their own, laid out as the problem says.
Span InputMaker::hold_for_rewriting(const InputSet& set, std::size_t input,
                                    InputValues& values) const {
  const Span form = span_of(problem_.inputs[input], set.values.dims);
  const auto held = std::make_shared<HeldTensor>(hold_like(device_, form));
  values.write(device_, held->span);
  values.given = held;
  return held->span;
}

void InputMaker::run_native(const InputSet& set, std::vector<InputValues>& values) const {
  RunnerJob job{.library = generator_.value().image,
                .args = pack_args(generator_view(problem_), set.values),
                .trusted = true,
                .seconds = generator_seconds};
  job.args.append(reinterpret_cast<const char*>(&set.seed), sizeof set.seed);

  std::deque<SharedMemory> copies;
  for (const std::size_t i : generated_inputs(problem_)) {
    const Span span = hold_for_rewriting(set, i, values[i]);
    values[i].origin = "inputs.cpp";
    const SharedMemory& copy = copies.emplace_back(span.bytes());
    std::ranges::copy(device_.read(*span.buffer, 0, span.bytes()), copy.bytes().begin());
    job.regions.push_back({problem_.inputs[i].name, &copy, 0, copy.bytes().size(), true});
  }
  try {
    Runner(job).call();
  } catch (const Fault& fault) {
    throw ProblemCodeFailed(fmt::format("inputs.cpp of {} failed on {}: {}", problem_.name,
                                        describe_set(problem_, set), fault.what()));
  }
  for (const std::size_t i : generated_inputs(problem_)) {
    const auto bytes = copies.front().bytes();
    device_.write(*values[i].given->buffer, 0,
                  {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    copies.pop_front();
  }
}

void InputMaker::run_python(const std::string& function, const InputSet& set, bool timed,
                            std::vector<InputValues>& values) const {
  Call call{.scalars = set.values.scalars, .timed = timed};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Tensor& input = problem_.inputs[i];
    if (function != "example" && !python_->rewrites(input.name)) continue;
    values[i].origin = "inputs.py";
    call.operands.push_back({.name = input.name,
                             .extents = extents_of(input, set.values.dims),
                             .strides = strides_of(input, set.values.dims),
                             .span = hold_for_rewriting(set, i, values[i]),
                             .writable = true});
  }
  if (!call.operands.empty()) python_->run(function, call, set.values.dims, set.seed);
}

}  // namespace kevo::gpu
