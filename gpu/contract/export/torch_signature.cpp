#include "gpu/contract/export/torch_signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/regions.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/export/torch_package.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using Operands = std::vector<std::string>;

std::string operand_list(const Operands& operands) {
  return fmt::format("{}", fmt::join(operands, ", "));
}

/// "p[0]" and so on.
Operands pointer_operands(std::size_t count) {
  Operands pointers(count);
  for (std::size_t i = 0; i < count; ++i) pointers[i] = fmt::format("p[{}]", i);
  return pointers;
}

std::string layout_code(const Problem& problem, const Tensor& tensor) {
  const std::size_t rank = tensor.shape.size();
  Operands shape(rank);
  Operands strides(rank);
  std::string dense = "1";
  for (std::size_t axis = rank; axis-- > 0;) {
    shape[axis] = expression_code(problem, tensor.shape[axis]);
    strides[axis] = tensor.strides.empty() ? dense : expression_code(problem, tensor.strides[axis]);
    dense += " * " + shape[axis];
  }
  return fmt::format("{{{}, {{{}}}, {{{}}}}}", rank, operand_list(shape), operand_list(strides));
}

/// Fills `value_reads`, and returns the values in the order of the C interface.
Operands add_value_reads(const Problem& problem, std::string& reads) {
  Operands values;
  std::size_t slot = problem.inputs.size();
  const auto add = [&](bool real, const std::string& from, const std::string& name) {
    values.push_back("a." + name);
    reads += fmt::format("read_{}({}, a.{}) &&\n         ", real ? "real" : "integer", from, name);
  };
  for (const Scalar& scalar : problem.scalars) {
    add(is_floating(scalar.type), fmt::format("stack[{}]", slot++), scalar.name);
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    const std::optional<InputAxis> from = axis_of(problem, dim);
    add(false,
        from ? fmt::format("inputs[{}].extent({})", from->input, from->axis)
             : fmt::format("stack[{}]", slot++),
        dim.name);
  }
  return values;
}

}  // namespace

std::optional<InputAxis> axis_of(const Problem& problem, const Dim& dim) {
  for (std::size_t input = 0; input < problem.inputs.size(); ++input) {
    const std::vector<std::string>& shape = problem.inputs[input].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (trim(shape[axis]) == dim.name) return InputAxis{input, axis};
    }
  }
  return std::nullopt;
}

std::string torch_signature(const Problem& problem, const ExportedKernels& exported) {
  Files values = interface_values(problem);
  const std::vector<Tensor> tensors = exported_tensors(problem);
  Operands dtypes;
  Operands constants;
  std::size_t max_rank = 1;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    dtypes.push_back(fmt::format("\"aoti_torch_dtype_{}\"", torch_dtype(tensors[i].type)));
    if (tensors[i].constant) constants.push_back(std::to_string(i));
    max_rank = std::max(max_rank, tensors[i].shape.size());
    values["layouts"] +=
        fmt::format("    case {}: return {};\n", i, layout_code(problem, tensors[i]));
  }

  const bool cuda = problem.target == Target::cuda;
  const Operands scalars_and_dims = add_value_reads(problem, values["value_reads"]);
  Operands call = pointer_operands(tensors.size() + (constants.empty() ? 0 : 1));
  call.insert(call.end(), scalars_and_dims.begin(), scalars_and_dims.end());
  if (cuda) call.push_back(fmt::format("p[{}], p[{}]", tensors.size() + 1, tensors.size() + 2));

  const bool on_reference = falls_back_on_reference(problem, exported);
  values.merge(Files{
      {"input_count", std::to_string(problem.inputs.size())},
      {"output_count", std::to_string(problem.outputs.size())},
      {"dtype_functions", operand_list(dtypes)},
      {"max_rank", std::to_string(max_rank)},
      {"covered_values",
       dispatch_values(problem, exported).at(on_reference ? "fallback_values" : "judged_values")},
      {"call_operands", operand_list(call)},
      {"value_operands", operand_list(scalars_and_dims)},
      {"constant_inputs", operand_list(constants)},
      {"prepare_operands", operand_list(pointer_operands(constants.size() + (cuda ? 2 : 1)))}});
  return fill_export_template("signature.in", values);
}

}  // namespace kevo
