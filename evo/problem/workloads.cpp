#include "evo/problem/workloads.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "evo/problem/parse_signature.hpp"
#include "evo/types/expression.hpp"
#include "util/error.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_cases = 32;
constexpr std::size_t max_untimed_cases = 256;
constexpr int max_elements_log2 = 40;

template <class Named>
std::vector<std::string> names_in(const std::vector<Named>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Named& one : all) names.push_back(one.name);
  return names;
}

Case default_case(const Problem& problem) {
  Case workload{.dims = corners_of(problem.dims).front()};
  for (const Scalar& scalar : problem.scalars) {
    const double middle = std::midpoint(scalar.range.low, scalar.range.high);
    workload.scalars[scalar.name] = is_floating(scalar.type) ? middle : std::floor(middle);
  }
  return workload;
}

std::int64_t parse_size(const Setting& size, const Dim& dim) {
  if (!dim.is_dynamic() && size.integer() != dim.min) {
    size.fail(
        fmt::format("{0} is fixed at {1}; to vary it, write `{0} = {{ min = 1, max = {1} }}` "
                    "under [dims]",
                    dim.name, dim.min));
  }
  const std::int64_t value = size.integer(dim.min, dim.max);
  if (value % dim.multiple_of != 0) {
    size.fail(
        fmt::format("{} is {}; it must be a multiple of {}", dim.name, value, dim.multiple_of));
  }
  return value;
}

Case parse_case(const Setting& table, const Problem& problem) {
  table.allow_keys({"dims", "scalars", "weight", "cache", "files", "timed"});
  Case workload = default_case(problem);
  if (const Setting* dims = table.find("dims")) {
    dims->allow_keys(names_in(problem.dims));
    for (const Dim& dim : problem.dims) {
      const Dim allowed = narrowed(dim, workload.dims);
      const Setting* size = dims->find(dim.name);
      const std::int64_t value = size != nullptr ? parse_size(*size, dim) : allowed.max;
      if (value < allowed.min || value > allowed.max) {
        dims->fail(fmt::format("{} is {}; it must be {}", dim.name, value, describe_sizes(dim)));
      }
      workload.dims[dim.name] = value;
    }
  }
  if (const Setting* scalars = table.find("scalars")) {
    scalars->allow_keys(names_in(problem.scalars));
    for (const Scalar& scalar : problem.scalars) {
      if (const Setting* value = scalars->find(scalar.name)) {
        parse_value(*value, scalar.type);
        workload.scalars[scalar.name] = value->number(scalar.range.low, scalar.range.high);
      }
    }
  }
  if (const Setting* weight = table.find("weight")) workload.weight = weight->number(1e-9, 1e9);
  if (const Setting* cache = table.find("cache")) workload.cache = cache->choice<CacheState>();
  return workload;
}

/// " (at N = 1, M = 8)", or nothing without dynamic dims.
std::string remark_on(const DimValues& sizes, const Problem& problem) {
  std::vector<std::string> values;
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic()) values.push_back(fmt::format("{} = {}", dim.name, sizes.at(dim.name)));
  }
  return values.empty() ? "" : fmt::format(" (at {})", fmt::join(values, ", "));
}

/// Two elements in one place could not both be filled, or both be checked.
void check_strides(const Tensor& tensor, const DimValues& sizes) {
  const std::vector<std::int64_t> extents = extents_of(tensor, sizes);
  const std::vector<std::int64_t> strides = strides_of(tensor, sizes);
  std::multimap<std::int64_t, std::int64_t> axes;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    if (extents[i] > 1) axes.emplace(strides[i], extents[i]);
  }
  std::int64_t reach = 1;
  for (const auto& [stride, extent] : axes) {
    if (stride < reach) {
      throw Error(fmt::format("elements of {} overlap: its stride of {} must be at least {}",
                              tensor.name, stride, reach));
    }
    if (stride > ((std::int64_t{1} << max_elements_log2) - reach) / (extent - 1)) {
      throw Error(fmt::format("{} spans over 2^{} elements; make its strides smaller", tensor.name,
                              max_elements_log2));
    }
    reach += stride * (extent - 1);
  }
}

void check_at(const DimValues& sizes, const Setting& file, const Problem& problem) {
  const Setting* culprit = &file;
  const auto check_tensors = [&](std::string_view key, const std::vector<Tensor>& tensors) {
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Setting& table = file.at(key).items()[i];
      culprit = &table.at("shape");
      if (element_count(tensors[i], sizes) > std::int64_t{1} << max_elements_log2) {
        throw Error(fmt::format("{} is over the limit of 2^{} elements; make it smaller",
                                tensors[i].name, max_elements_log2));
      }
      if (tensors[i].strides.empty()) continue;
      culprit = &table.at("strides");
      check_strides(tensors[i], sizes);
    }
  };
  try {
    check_tensors("inputs", problem.inputs);
    check_tensors("outputs", problem.outputs);
    if (const Setting* flops = file.find("flops")) {
      culprit = flops;
      if (evaluate(problem.flops, sizes) < 0) throw Error("flops is negative; fix or remove it");
    }
  } catch (const Error& error) {
    culprit->fail(error.what() + remark_on(sizes, problem));
  }
}

}  // namespace

bool is_timed_case(const Setting& table) {
  const Setting* timed = table.find("timed");
  return timed == nullptr || timed->boolean();
}

void parse_cases(const Setting& file, Problem& problem) {
  if (const Setting* only = file.find("only_cases")) problem.only_cases = only->boolean();
  const Setting* list = file.find("cases");
  if (list == nullptr || list->items().empty()) {
    problem.cases = {default_case(problem)};
    return;
  }
  for (const Setting& table : list->items()) {
    const bool timed = is_timed_case(table);
    std::vector<Case>& cases = timed ? problem.cases : problem.untimed_cases;
    if (cases.size() == (timed ? max_cases : max_untimed_cases)) {
      table.fail(fmt::format("the limit is {} {}cases", cases.size(), timed ? "" : "untimed "));
    }
    cases.push_back(parse_case(table, problem));
  }
  if (problem.cases.empty()) list->fail("no case is timed; remove a `timed = false`");
}

void check_sizes(const Setting& file, const Problem& problem) {
  for (const DimValues& sizes : extreme_sizes(problem)) check_at(sizes, file, problem);
  for (const Case& workload : problem.all_cases()) check_at(workload.dims, file, problem);
}

}  // namespace kevo
