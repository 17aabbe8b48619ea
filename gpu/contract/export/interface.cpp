#include "gpu/contract/export/interface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "evo/types/expression.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/export_code.hpp"
#include "gpu/contract/source_parts.hpp"

namespace kevo {
namespace {

struct Parameter {
  std::string name;
  std::string c_type;
  std::string remark;
};
using Parameters = std::vector<Parameter>;

Parameters operator+(Parameters first, const Parameters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string tensor_remark(const Tensor& tensor, bool writable, Target target) {
  const std::string_view written = tensor.inout ? "updated in place" : "output";
  const std::string_view read = tensor.constant ? "constant" : "input";
  std::string remark = fmt::format("{} [{}], {}", name_of(tensor.type),
                                   fmt::join(tensor.shape, ", "), writable ? written : read);
  if (!tensor.strides.empty()) {
    remark += fmt::format(", strides in elements [{}]", fmt::join(tensor.strides, ", "));
  }
  return remark + fmt::format(", aligned to {} bytes", tensor_alignment(tensor, target));
}

Parameter tensor_parameter(const Tensor& tensor, bool writable, Target target) {
  const bool known_to_c = !is_floating(tensor.type) || size_of(tensor.type) >= 4;
  return {.name = tensor.name,
          .c_type = fmt::format("{}{}*", writable ? "" : "const ",
                                known_to_c ? cpp_type(tensor.type, target) : "void"),
          .remark = tensor_remark(tensor, writable, target)};
}

Parameters pointer_parameters(const Problem& problem) {
  Parameters parameters;
  for (const Tensor& input : problem.inputs) {
    parameters.push_back(tensor_parameter(input, input.inout, problem.target));
  }
  for (const Tensor& output : problem.outputs) {
    parameters.push_back(tensor_parameter(output, true, problem.target));
  }
  if (problem.has_constants()) {
    parameters.push_back(
        {"prepared", "const void*", "what the prepare step made of the constants"});
  }
  return parameters;
}

Parameters prepare_parameters(const Problem& problem) {
  Parameters parameters;
  for (const Tensor& input : problem.inputs) {
    if (input.constant) parameters.push_back(tensor_parameter(input, false, problem.target));
  }
  return parameters + Parameters{{"prepared", "void*", ""}};
}

Parameters value_parameters(const Problem& problem) {
  Parameters parameters;
  parameters.reserve(problem.scalars.size() + problem.dims.size());
  for (const auto& [name, type, range] : problem.scalars) {
    parameters.push_back(
        {name, cpp_type(type, problem.target), fmt::format("{} to {}", range.low, range.high)});
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    parameters.push_back({dim.name, "int", describe_sizes(dim)});
  }
  return parameters;
}

/// Each parameter in a `form` that may hold {type}, {name} and {remark}.
std::string listed(const Parameters& parameters, std::string_view form, std::string_view between) {
  std::vector<std::string> spelled;
  spelled.reserve(parameters.size());
  for (const auto& [name, c_type, remark] : parameters) {
    spelled.push_back(fmt::format(fmt::runtime(form), fmt::arg("type", c_type),
                                  fmt::arg("name", name), fmt::arg("remark", remark)));
  }
  return fmt::format("{}", fmt::join(spelled, between));
}

std::string declared(const Parameters& parameters) {
  return parameters.empty() ? "void" : listed(parameters, "{type} {name}", ", ");
}

std::string designated(const Parameters& members) {
  return listed(members, ".{name} = {name}", ", ");
}

/// A Call made of `members`, then the rest.
std::string passed(const Parameters& members, const Parameters& rest) {
  return fmt::format("{{{}}}{}", designated(members), listed(rest, ", {name}", ""));
}

std::string dim_constants(const Problem& problem) {
  std::string prefix = "KEVO_" + export_name(problem);
  std::ranges::transform(prefix, prefix.begin(), [](unsigned char c) { return std::toupper(c); });
  std::string lines;
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) lines += fmt::format("#define {}_{} {}\n", prefix, dim.name, dim.min);
  }
  return lines;
}

std::string unused_name(std::string name, const Parameters& parameters) {
  while (std::ranges::count(parameters, name, &Parameter::name) != 0) name += '_';
  return name;
}

}  // namespace

std::vector<Tensor> exported_tensors(const Problem& problem) {
  std::vector<Tensor> tensors = problem.inputs;
  tensors.insert(tensors.end(), problem.outputs.begin(), problem.outputs.end());
  return tensors;
}

Files interface_values(const Problem& problem) {
  const bool cuda = problem.target == Target::cuda;
  const Parameters values = value_parameters(problem);
  const Parameters members = pointer_parameters(problem) + values;
  const Parameters constants = prepare_parameters(problem);
  Parameters workspace;
  Parameters stream;
  if (cuda) {
    workspace.push_back({unused_name("workspace", members), "void*", ""});
    stream.push_back({unused_name("stream", members), "cudaStream_t", ""});
  }
  return {{"name", export_name(problem)},
          {"dispatch", fmt::format("kevo_{}_detail_dispatch", export_name(problem))},
          {"cuda", template_flag(cuda)},
          {"constants", template_flag(problem.has_constants())},
          {"only_cases", template_flag(problem.only_cases)},
          {"alignment", std::to_string(tensor_alignment(problem.target))},
          {"dims", dim_constants(problem)},
          {"remarks", listed(members, " *   {name}: {remark}", "\n")},
          {"call_members", listed(members, "  {type} {name};", "\n")},
          {"parameters", declared(members + workspace + stream)},
          {"arguments", passed(members, workspace + stream)},
          {"prepare_parameters", declared(constants + stream)},
          {"prepare_arguments", passed(constants, stream)},
          {"value_parameters", declared(values)},
          {"value_arguments", designated(values)},
          {"stream_parameter", cuda ? ", cudaStream_t stream" : ""}};
}

}  // namespace kevo
