#include "gpu/contract/export/regions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gpu/contract/export/interface.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

std::string operand_code(const Problem& problem, const std::string& word) {
  const auto dim = std::ranges::find(problem.dims, word, &Dim::name);
  if (dim == problem.dims.end()) return fmt::format("{}LL", std::stoll(word));
  return dim->is_dynamic() ? fmt::format("int64_t{{a.{}}}", word) : fmt::format("{}LL", dim->min);
}

std::vector<std::string> axes_code(const Problem& problem, const Tensor& tensor) {
  std::vector<std::string> axes;
  axes.reserve(tensor.shape.size());
  for (const std::string& extent : tensor.shape) axes.push_back(expression_code(problem, extent));
  if (tensor.strides.empty()) {
    if (axes.empty()) return {"{1, 1}"};
    return {fmt::format("{{{}, 1}}", fmt::join(axes, " * "))};
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i] = fmt::format("{{{}, {}}}", axes[i], expression_code(problem, tensor.strides[i]));
  }
  return axes;
}

}  // namespace

std::string expression_code(const Problem& problem, const std::string& expression) {
  std::string code;
  for (auto at = expression.begin(); at != expression.end();) {
    const auto end = std::find_if_not(at, expression.end(), is_identifier_character);
    if (end == at) {
      code += *at++;
    } else {
      code += operand_code(problem, {at, end});
      at = end;
    }
  }
  return "(" + code + ")";
}

Files region_values(const Problem& problem) {
  Files values{{"axes", ""}, {"regions", ""}, {"constant_axes", ""}, {"constant_regions", ""}};
  const std::vector<Tensor> tensors = exported_tensors(problem);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    const std::vector<std::string> axes = axes_code(problem, tensor);
    const std::string declaration =
        fmt::format("  const Axis axes{}[] = {{{}}};\n", i, fmt::join(axes, ", "));
    const std::string region = fmt::format("      {{a.{}, {}, {}, axes{}, {}}},\n", tensor.name,
                                           tensor.inout || i >= problem.inputs.size(),
                                           size_of(tensor.type), i, axes.size());
    values["axes"] += declaration;
    values["regions"] += region;
    if (!tensor.constant) continue;
    values["constant_axes"] += declaration;
    values["constant_regions"] += region;
  }
  return values;
}

}  // namespace kevo
