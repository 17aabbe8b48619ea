#include "gpu/judge/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <set>

#include "evo/types/expression.hpp"
#include "gpu/judge/portable/elements.hpp"

namespace kevo::gpu {
namespace {

/// From 0, the low end of a range, to 1. Even in the logarithm, so that small values get a share.
double between(double low, double high, double fraction) {
  if (low > 0) return std::clamp(low * std::pow(high / low, fraction), low, high);
  return low + (high - low) * fraction;
}

/// Chooses a value for a dim, whose ends are multiples of its step.
using Pick = std::function<std::int64_t(const Dim&)>;

std::int64_t low_end(const Dim& dim) {
  return dim.min;
}

std::int64_t high_end(const Dim& dim) {
  return dim.max;
}

std::int64_t odd_size(const Dim& dim, double fraction) {
  if (dim.max == 0) return 0;
  const std::int64_t first = std::max<std::int64_t>(1, dim.min / dim.multiple_of);
  const std::int64_t last = dim.max / dim.multiple_of;
  const auto steps = static_cast<std::int64_t>(
      between(static_cast<double>(first), static_cast<double>(last), fraction));
  return std::min(steps | 1, last) * dim.multiple_of;
}

/// The multiple of `tile` nearest below `wanted`; or of a smaller tile, if the range has none.
std::int64_t whole_tiles(const Dim& dim, std::int64_t tile, std::int64_t wanted) {
  if (dim.min == 0 && std::min(wanted, dim.max) == 0) return 0;
  const std::int64_t unit = std::lcm(tile, dim.multiple_of);
  const std::int64_t first = (std::max<std::int64_t>(1, dim.min) + unit - 1) / unit;
  const std::int64_t last = dim.max / unit;
  if (first > last) return whole_tiles(dim, tile / 2, wanted);
  return std::clamp(wanted / unit, first, last) * unit;
}

/// `special` picks for the dim of that name, and `usual` for the others.
Pick all_but(const std::string& name, const Pick& special, const Pick& usual) {
  return [=](const Dim& dim) { return dim.name == name ? special(dim) : usual(dim); };
}

class CaseList {
 public:
  CaseList(const Problem& problem, std::uint64_t seed) : problem_(problem), random_(seed) {}

  /// With the scalars that `fraction` gives, or else those of the first case.
  Case& add(const Pick& pick, const std::function<double()>& fraction = {}) {
    Case& values = cases_.emplace_back(problem_.cases.front());
    values.files.clear();
    for (const Dim& dim : problem_.dims) {
      if (!dim.is_dynamic()) continue;
      const Dim allowed = narrowed(dim, values.dims);
      if (allowed.min > allowed.max) return values = problem_.cases.front();
      values.dims[dim.name] = pick(allowed);
    }
    for (const Scalar& scalar : fraction ? problem_.scalars : std::vector<Scalar>{}) {
      const double value = between(scalar.range.low, scalar.range.high, fraction());
      values.scalars[scalar.name] = is_floating(scalar.type) ? value : std::round(value);
    }
    return values;
  }

  void add_ends() {
    add(low_end, [] { return 0.0; });
    add(high_end, [] { return 1.0; });
  }

  void add_anywhere(const Pick& pick) {
    add(pick, [this] { return anywhere(); });
  }

  Pick odd() {
    return [this](const Dim& dim) { return odd_size(dim, anywhere()); };
  }

  Pick tiles() {
    return [this](const Dim& dim) { return whole_tiles(dim, 256, odd_size(dim, anywhere())); };
  }

  Pick as_timed() const {
    return [this](const Dim& dim) {
      return whole_tiles(dim, 1, problem_.cases.front().dims.at(dim.name));
    };
  }

  std::vector<Dim> dynamic_dims() const {
    std::vector<Dim> dims;
    std::ranges::copy_if(problem_.dims, std::back_inserter(dims), &Dim::is_dynamic);
    return dims;
  }

  std::vector<Case> take() && {
    if (problem_.only_cases) return {};
    if (problem_.scalars.empty() && dynamic_dims().empty()) return {};
    return std::move(cases_);
  }

 private:
  double anywhere() { return std::uniform_real_distribution<double>()(random_); }

  const Problem& problem_;
  std::mt19937_64 random_;
  std::vector<Case> cases_;
};

std::int64_t nearly_high_end(const Dim& dim) {
  return odd_size(dim, 0.999);
}

bool has_value(const Scalar& scalar, double value) {
  return value >= scalar.range.low && value <= scalar.range.high &&
         (is_floating(scalar.type) || value == std::floor(value));
}

/// Each scalar at each special value, and then each two at 0 or 1 together.
void add_special_scalars(CaseList& list, const std::vector<Scalar>& scalars) {
  constexpr std::size_t max_scalars_in_pairs = 4;
  for (const Scalar& scalar : scalars) {
    for (const double value : {0.0, 1.0, -1.0, 0.5, 2.0, scalar.range.low, scalar.range.high}) {
      if (has_value(scalar, value)) list.add(list.as_timed()).scalars[scalar.name] = value;
    }
  }
  for (std::size_t i = 0; i < std::min(scalars.size(), max_scalars_in_pairs); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      for (const auto& [first, second] : {std::pair(0, 0), {0, 1}, {1, 0}, {1, 1}}) {
        if (!has_value(scalars[i], first) || !has_value(scalars[j], second)) continue;
        Case& values = list.add(list.as_timed());
        values.scalars[scalars[i].name] = first;
        values.scalars[scalars[j].name] = second;
      }
    }
  }
}

void append(std::string& args, ElementType type, double value) {
  const std::size_t size = size_of(type);
  std::uint64_t storage = 0;
  Elements{&storage, type}.store(0, value);
  args.resize((args.size() + size - 1) / size * size);
  args.append(reinterpret_cast<const char*>(&storage), size);
}

}  // namespace

std::vector<Case> edge_cases(const Problem& problem) {
  CaseList list(problem, 0);
  list.add_ends();
  for (const Dim& dim : list.dynamic_dims()) {
    list.add(all_but(dim.name, low_end, high_end));
    list.add(all_but(dim.name, high_end, low_end));
  }
  add_special_scalars(list, problem.scalars);
  return std::move(list).take();
}

std::vector<Case> inner_cases(const Problem& problem, std::uint64_t seed) {
  constexpr int odd_count = 7;
  CaseList list(problem, seed);
  list.add_anywhere(nearly_high_end);
  for (int i = 0; i < odd_count; ++i) list.add_anywhere(list.odd());
  list.add_anywhere(list.tiles());
  std::int64_t largest = 0;
  for (const Dim& dim : list.dynamic_dims()) {
    list.add_anywhere(all_but(dim.name, list.tiles(), list.odd()));
    list.add_anywhere(all_but(dim.name, list.odd(), list.tiles()));
    list.add_anywhere(all_but(dim.name, low_end, list.odd()));
    largest = std::max(largest, dim.max);
  }
  for (std::int64_t size = 2; size <= largest; size *= 2) {
    list.add([=](const Dim& dim) { return whole_tiles(dim, size, size); });
  }
  return std::move(list).take();
}

std::vector<Case> odd_and_tiled_cases(const Problem& problem) {
  CaseList list(problem, 0);
  list.add([](const Dim& dim) { return odd_size(dim, 0.75); });
  list.add([](const Dim& dim) { return whole_tiles(dim, 256, odd_size(dim, 0.75)); });
  return std::move(list).take();
}

std::vector<Case> sanitized_cases(const Problem& problem) {
  const auto bytes = [&](const Case& values) { return bytes_moved(problem, values); };
  const double max_bytes = bytes(std::ranges::max(problem.cases, {}, bytes));
  std::set<DimValues> seen;
  for (const Case& values : problem.cases) seen.insert(values.dims);
  std::vector<Case> cases;
  for (const auto& more :
       {problem.untimed_cases, odd_and_tiled_cases(problem), edge_cases(problem)}) {
    for (const Case& values : more) {
      if (bytes(values) <= max_bytes && seen.insert(values.dims).second) cases.push_back(values);
    }
  }
  return cases;
}

std::vector<Case> screening_cases(const Problem& problem, std::uint64_t seed) {
  CaseList list(problem, seed);
  list.add_ends();
  for (const Pick& pick : {Pick(nearly_high_end), list.odd(), list.tiles()})
    list.add_anywhere(pick);
  return std::move(list).take();
}

std::vector<Case> surveyed_cases(const Problem& problem, std::uint64_t seed) {
  CaseList list(problem, seed);
  for (const Dim& dim : list.dynamic_dims()) {
    for (std::int64_t size = 2; size <= dim.max; size *= 2) {
      for (const std::int64_t wanted : {size, size + dim.multiple_of}) {
        const Pick pick = [=](const Dim& each) { return whole_tiles(each, 1, wanted); };
        list.add(all_but(dim.name, pick, list.as_timed()));
      }
    }
  }
  std::vector<Case> cases = std::move(list).take();
  for (const auto& more : {edge_cases(problem), inner_cases(problem, seed)}) {
    cases.insert(cases.end(), more.begin(), more.end());
  }
  return cases;
}

std::vector<Tensor> result_tensors(const Problem& problem) {
  std::vector<Tensor> tensors = problem.inputs;
  std::erase_if(tensors, [](const Tensor& input) { return !input.inout; });
  tensors.insert(tensors.end(), problem.outputs.begin(), problem.outputs.end());
  return tensors;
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

}  // namespace kevo::gpu
