#include "gpu/judge/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/types/expression.hpp"
#include "gpu/judge/portable/elements.hpp"

namespace kevo::gpu {
namespace {

/// From 0, the low end of a range, to 1. Even in the logarithm, so that small values get a share.
double between(double low, double high, double fraction) {
  if (low > 0) return std::clamp(low * std::pow(high / low, fraction), low, high);
  return low + (high - low) * fraction;
}

std::int64_t dim_value(const Dim& dim, double fraction) {
  const std::int64_t first = (dim.min + dim.multiple_of - 1) / dim.multiple_of;
  const std::int64_t last = dim.max / dim.multiple_of;
  if (fraction == 0 || fraction == 1) return (fraction == 0 ? first : last) * dim.multiple_of;
  const auto steps = static_cast<std::int64_t>(
      between(static_cast<double>(first), static_cast<double>(last), fraction));
  return std::min(steps | 1, last) * dim.multiple_of;
}

template <class Fraction>
Case case_at(const Problem& problem, Fraction fraction) {
  Case values = problem.cases.front();
  values.files.clear();
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic()) values.dims[dim.name] = dim_value(dim, fraction());
  }
  for (const auto& [name, type, range] : problem.scalars) {
    const double value = between(range.low, range.high, fraction());
    values.scalars[name] = is_floating(type) ? value : std::round(value);
  }
  return values;
}

void append(std::string& args, ElementType type, double value) {
  const std::size_t size = size_of(type);
  std::uint64_t storage = 0;
  Elements{&storage, type}.store(0, value);
  args.resize((args.size() + size - 1) / size * size);
  args.append(reinterpret_cast<const char*>(&storage), size);
}

}  // namespace

std::vector<Case> edge_cases(const Problem& problem, int odd_count, std::mt19937_64& random) {
  if (problem.scalars.empty() && std::ranges::none_of(problem.dims, &Dim::is_dynamic)) return {};
  std::vector<Case> cases{case_at(problem, [] { return 0.0; }),
                          case_at(problem, [] { return 1.0; }),
                          case_at(problem, [] { return 0.999; })};
  std::uniform_real_distribution<double> anywhere;
  for (int i = 1; i < odd_count; ++i) {
    cases.push_back(case_at(problem, [&] { return anywhere(random); }));
  }
  return cases;
}

std::string pack_args(const Problem& problem, const Case& values) {
  const std::size_t pointers =
      problem.inputs.size() + problem.outputs.size() + (problem.has_constants() ? 1 : 0);
  std::string args(pointers * sizeof(void*), '\0');
  for (const Scalar& scalar : problem.scalars) {
    append(args, scalar.type, values.scalars.at(scalar.name));
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    append(args, ElementType::i32, static_cast<double>(values.dims.at(dim.name)));
  }
  args.resize((args.size() + sizeof(void*) - 1) / sizeof(void*) * sizeof(void*));
  return args;
}

std::string describe_case(const Problem& problem, const Case& values) {
  std::vector<std::string> parts;
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic()) parts.push_back(fmt::format("{}={}", dim.name, values.dims.at(dim.name)));
  }
  for (const auto& [name, value] : values.scalars) {
    parts.push_back(fmt::format("{}={:g}", name, value));
  }
  for (const auto& [name, source] : values.files) {
    parts.push_back(fmt::format("{} of {}", name, source));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

double bytes_moved(const Problem& problem, const Case& values) {
  const auto bytes_of = [&](const Tensor& tensor) {
    return static_cast<double>(element_count(tensor, values.dims)) * size_of(tensor.type);
  };
  double bytes = 0;
  for (const Tensor& input : problem.inputs) bytes += bytes_of(input) * (input.inout ? 2 : 1);
  for (const Tensor& output : problem.outputs) bytes += bytes_of(output);
  return bytes;
}

}  // namespace kevo::gpu
