#include "gpu/judge/input_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kevo::gpu {
namespace {

std::string dense_content(Device& device, const HeldTensor& tensor) {
  const HeldTensor dense = hold(device, tensor.span, tensor.span.type);
  return device.read(*dense.buffer, 0, dense.span.bytes());
}

void check_range(const Tensor& input, const InputValues& values, std::string content) {
  if (!input.range) return;
  const Elements elements{content.data(), input.type};
  const double low = round_to(input.type, values.pattern.low);
  const double high = round_to(input.type, values.pattern.high);
  for (std::int64_t i = 0; i < values.given->span.count; ++i) {
    const double value = elements.load(i);
    const auto is_it = [&](double sentinel) { return round_to(input.type, sentinel) == value; };
    if ((value >= low && value <= high) || std::ranges::any_of(input.sentinels, is_it)) continue;
    throw Error(fmt::format(
        "{} gives {} the value {}, outside its range of {} to {}; widen the range, or list the "
        "value in `sentinels`",
        values.origin, input.name, value, values.pattern.low, values.pattern.high));
  }
}

/// Empty if independent draws from the input's range could have given these integers.
std::string structure_of(const Tensor& input, std::string content) {
  if (!input.range) return "has no `range`";
  const Elements elements{content.data(), input.type};
  std::vector<double> values(content.size() / size_of(input.type));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = elements.load(i);
  const auto count = static_cast<double>(values.size());
  if (count >= 8 && values.front() < values.back() && std::ranges::is_sorted(values)) {
    return "is sorted";
  }
  const bool should_repeat = count * count > 10 * (input.range->high - input.range->low + 1);
  std::ranges::sort(values);
  return should_repeat && std::ranges::adjacent_find(values) == values.end() ? "never repeats" : "";
}

/// For integers that come from a file in this case.
void check_other_sizes(const Problem& problem, const Tensor& input, const InputValues& values,
                       const std::string& content) {
  const auto has_file = [&](const Case& each) { return each.files.contains(input.name); };
  const bool always_given =
      (problem.only_cases || std::ranges::none_of(problem.dims, &Dim::is_dynamic)) &&
      std::ranges::all_of(problem.all_cases(), has_file);
  if (!input.file.empty() || always_given) return;
  const std::string structure = structure_of(input, content);
  if (structure.empty()) return;
  throw Error(fmt::format(
      "{} of {} {}, so kevo cannot make valid values for the sizes that have no file; make them in "
      "inputs.py or inputs.cpp",
      input.name, values.origin, structure));
}

}  // namespace

void check_given_inputs(Device& device, const Problem& problem, const InputMaker& inputs,
                        const std::vector<InputSet>& sets) {
  for (const InputSet& set : sets) {
    if (!set.is_plain() && !set.is_example()) continue;
    const std::vector<InputValues> first = inputs.make(set, 1);
    const std::vector<InputValues> second = inputs.make(set, 1);
    for (std::size_t i = 0; i < first.size(); ++i) {
      const Tensor& input = problem.inputs[i];
      if (!first[i].given) continue;
      const bool from_file = first[i].given == second[i].given;
      const std::string content = dense_content(device, *first[i].given);
      if (!from_file && content != dense_content(device, *second[i].given)) {
        throw Error(
            fmt::format("{} of {} gives {} other values each time; draw them from its seed alone",
                        first[i].origin, problem.name, input.name));
      }
      check_range(input, first[i], content);
      if (from_file && !is_floating(input.type) && !set.is_example()) {
        check_other_sizes(problem, input, first[i], content);
      }
    }
  }
}

}  // namespace kevo::gpu
