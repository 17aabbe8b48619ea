#include "gpu/judge/inputs.hpp"

#include <fmt/format.h>

#include <deque>

#include "evo/types/npy.hpp"
#include "gpu/judge/shapes.hpp"
#include "gpu/sandbox/runner.hpp"

namespace kevo::gpu {
namespace {

constexpr double generator_seconds = 60;

HeldTensor load_file(Device& device, const Tensor& input, const std::string& base64) {
  const std::string bytes = from_base64(base64);
  const NpyArray array = read_npy(bytes);
  const HeldTensor saved = hold_like(
      device, {.type = array.type, .count = std::ssize(array.elements) / size_of(array.type)});
  device.write(*saved.buffer, 0, array.elements);
  return hold(device, saved.span, input.type);
}

std::string content_of(Device& device, const HeldTensor& tensor) {
  return device.read(*tensor.buffer, 0, tensor.span.bytes());
}

}  // namespace

void InputValues::write(Device& device, const Span& span) const {
  Fill fill = pattern;
  if (given) fill.given = device.elements(given->span);
  device.fill(span, fill);
}

InputMaker::InputMaker(Device& device, const Problem& problem, std::optional<Binary> generator)
    : device_(device), problem_(problem), generator_(std::move(generator)) {
  for (const Tensor& input : problem.inputs) {
    if (input.file.empty()) continue;
    files_[input.name] =
        std::make_shared<HeldTensor>(load_file(device, input, problem.data.at(input.name)));
  }
}

std::vector<InputValues> InputMaker::values(const InputSet& set, double rescale) {
  const std::string key = fmt::format("{} {}", set.key(problem_), rescale);
  if (key != last_key_) {
    last_values_ = make(set, rescale, set.is_plain());
    last_key_ = key;
  }
  return last_values_;
}

std::vector<InputValues> InputMaker::other_values(const InputSet& set) const {
  InputSet other = set;
  other.seed = mix(~set.seed);
  return make(other, 1, false);
}

void InputMaker::check_repeatable(const InputSet& set) const {
  const std::vector<InputValues> first = make(set, 1, true);
  const std::vector<InputValues> second = make(set, 1, true);
  for (const std::size_t i : generated_inputs(problem_)) {
    const auto dense = [&](const InputValues& values) {
      return content_of(device_, hold(device_, values.given->span, values.given->span.type));
    };
    if (dense(first[i]) == dense(second[i])) continue;
    throw Error(fmt::format(
        "inputs.cpp of {} gives {} other values each time; draw them from its seed alone",
        problem_.name, problem_.inputs[i].name));
  }
}

/// A file of integers may be an index, which only its own values keep valid, so it always serves.
std::vector<InputValues> InputMaker::make(const InputSet& set, double rescale,
                                          bool real_data) const {
  std::vector<InputValues> values(problem_.inputs.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Tensor& input = problem_.inputs[i];
    values[i].pattern = input_fill(problem_, set, i, rescale);
    if (!input.file.empty() && (real_data || !is_floating(input.type))) {
      values[i].given = files_.at(input.name);
    }
  }
  if (generator_) generate(set, values);
  return values;
}

void InputMaker::generate(const InputSet& set, std::vector<InputValues>& values) const {
  RunnerJob job{.library = generator_.value().image,
                .args = pack_args(generator_view(problem_), set.values),
                .trusted = true,
                .seconds = generator_seconds};
  job.args.append(reinterpret_cast<const char*>(&set.seed), sizeof set.seed);

  std::deque<SharedMemory> copies;
  for (const std::size_t i : generated_inputs(problem_)) {
    const Tensor& input = problem_.inputs[i];
    auto held = std::make_shared<HeldTensor>(hold_like(device_, span_of(input, set.values.dims)));
    values[i].write(device_, held->span);
    values[i].given = held;
    const SharedMemory& copy = copies.emplace_back(held->span.bytes());
    std::ranges::copy(content_of(device_, *held), copy.bytes().begin());
    job.regions.push_back({input.name, &copy, 0, copy.bytes().size(), true});
  }
  try {
    Runner(job).call();
  } catch (const Fault& fault) {
    throw Error(fmt::format("inputs.cpp of {} failed on {}: {}", problem_.name,
                            describe_set(problem_, set), fault.what()));
  }
  for (const std::size_t i : generated_inputs(problem_)) {
    const auto bytes = copies.front().bytes();
    device_.write(*values[i].given->buffer, 0,
                  {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    copies.pop_front();
  }
}

}  // namespace kevo::gpu
