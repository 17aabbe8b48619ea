#include "gpu/contract/export/torch_extension.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "evo/types/signature.hpp"
#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/regions.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/source_parts.hpp"
#include "util/error.hpp"

namespace kevo {
namespace {

/// The problem's own names could be anything that PyTorch's headers define.
std::string argument_called(const std::string& name) {
  return "given_" + name;
}

std::string length_of(const std::vector<Tensor>& tensors, const Dim& dim) {
  for (const Tensor& tensor : tensors) {
    const auto axis = std::ranges::find(tensor.shape, dim.name);
    if (axis == tensor.shape.end()) continue;
    return fmt::format("static_cast<int>({}.size({}))", argument_called(tensor.name),
                       axis - tensor.shape.begin());
  }
  throw Error(fmt::format(
      "{} is not the length of an axis of a tensor, so this format cannot pass it to the kernel",
      dim.name));
}

/// The statement that checks a tensor, and names the one whose memory the kernel gets.
std::string taking(const Problem& problem, const Tensor& tensor, bool is_input, bool is_boxed) {
  if (!tensor.strides.empty() || tensor.constant || tensor.inout) {
    throw Error(fmt::format(
        "this format passes plain tensors; remove `strides`, `constant` and `inout` from {}",
        tensor.name));
  }
  constexpr std::array types{"Double", "Float", "Half", "BFloat16", "Float8_e4m3fn", "Float8_e5m2",
                             "Char",   "Byte",  "Int",  "UInt32",   "Long"};
  const char* type = types.at(static_cast<std::size_t>(tensor.type));
  if (is_boxed) {
    return fmt::format(
        "  const at::Tensor dense_{} = at::full({{}}, {}, "
        "at::dtype(at::ScalarType::{}).device(device));\n",
        tensor.name, argument_called(tensor.name), type);
  }
  std::vector<std::string> extents;
  extents.reserve(tensor.shape.size());
  for (const std::string& axis : tensor.shape) extents.push_back(expression_code(problem, axis));
  const std::string checked =
      fmt::format(R"(checked({}, "{}", at::ScalarType::{}, {{{}}}, device))",
                  argument_called(tensor.name), tensor.name, type, fmt::join(extents, ", "));
  return fmt::format("  const at::Tensor dense_{} = {}({}, {});\n", tensor.name,
                     is_input ? "readable" : "writable", checked,
                     tensor_alignment(tensor, problem.target));
}

}  // namespace

std::string torch_extension_source(const Problem& problem,
                                   const std::vector<std::string>& arguments,
                                   const std::vector<std::string>& boxed) {
  const auto is_boxed = [&](const std::string& name) {
    return std::ranges::count(boxed, name) != 0;
  };
  std::vector<std::string> names = arguments;
  for (const Tensor& output : problem.outputs) names.push_back(output.name);
  std::vector<std::string> parameters;
  parameters.reserve(names.size());
  for (const std::string& name : names) {
    const auto scalar = std::ranges::find(problem.scalars, name, &Scalar::name);
    std::string type = is_boxed(name) ? "double" : "const at::Tensor&";
    if (scalar != problem.scalars.end()) type = cpp_type(scalar->type, problem.target);
    parameters.push_back(fmt::format("{} {}", type, argument_called(name)));
  }

  Files values = interface_values(problem);
  std::string& taken = values["taken"];
  const std::vector<Tensor> tensors = exported_tensors(problem);
  std::vector<std::string> passed;
  passed.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    taken += taking(problem, tensor, passed.size() < problem.inputs.size(), is_boxed(tensor.name));
    passed.push_back(fmt::format("Pointer{{dense_{}.data_ptr()}}", tensor.name));
  }
  std::vector<std::string> numbers;
  numbers.reserve(problem.scalars.size() + problem.dims.size());
  for (const Scalar& scalar : problem.scalars) numbers.push_back(argument_called(scalar.name));
  std::string& members = values["dim_members"];
  std::vector<std::string> lengths;
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    members += fmt::format(" int {};", dim.name);
    lengths.push_back(length_of(tensors, dim));
    numbers.push_back("a." + dim.name);
  }
  passed.insert(passed.end(), numbers.begin(), numbers.end());
  values["run_parameters"] = fmt::format("{}", fmt::join(parameters, ",\n         "));
  values["last"] = argument_called(tensors.back().name);
  values["lengths"] = fmt::format("{}", fmt::join(lengths, ", "));
  values["numbers"] = fmt::format("{}", fmt::join(numbers, ", "));
  values["passed"] = fmt::format("{}", fmt::join(passed, ",\n      "));
  return fill_export_template("torch_extension.in", values);
}

}  // namespace kevo
