#include "gpu/contract/export/torch_package.hpp"

#include <fmt/format.h>

#include <array>

#include "evo/types/json.hpp"
#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/export/torch_signature.hpp"
#include "gpu/contract/export_code.hpp"
#include "gpu/contract/source_parts.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

Json tensors_of(const std::vector<Tensor>& tensors, Target target) {
  Json list = Json::array();
  for (const Tensor& tensor : tensors) {
    list.push_back({{"name", python_name(tensor.name)},
                    {"dtype", torch_dtype(tensor.type)},
                    {"shape", tensor.shape},
                    {"strides", tensor.strides},
                    {"align", tensor_alignment(tensor, target)},
                    {"inout", tensor.inout},
                    {"constant", tensor.constant}});
  }
  return list;
}

std::string parameter_schema(const Problem& problem, bool updating) {
  std::vector<std::string> parameters;
  for (const Tensor& input : problem.inputs) {
    const std::string type =
        input.inout && updating ? fmt::format("Tensor(a{}!)", parameters.size()) : "Tensor";
    parameters.push_back(type + " " + python_name(input.name));
  }
  for (const Scalar& scalar : problem.scalars) {
    parameters.push_back((is_floating(scalar.type) ? "float " : "SymInt ") +
                         python_name(scalar.name));
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic() || axis_of(problem, dim)) continue;
    parameters.push_back("SymInt " + python_name(dim.name));
  }
  if (problem.has_constants()) parameters.emplace_back("Tensor? prepared=None");
  return fmt::format("({})", fmt::join(parameters, ", "));
}

std::string run_schema(const Problem& problem) {
  const std::vector<std::string> results(problem.outputs.size(), "Tensor");
  return fmt::format(
      "{} -> {}", parameter_schema(problem, true),
      results.size() == 1 ? results[0] : fmt::format("({})", fmt::join(results, ", ")));
}

std::string prepare_schema(const Problem& problem) {
  std::vector<std::string> parameters;
  for (const Tensor& input : problem.inputs) {
    if (input.constant) parameters.push_back("Tensor " + python_name(input.name));
  }
  return fmt::format("({}) -> Tensor", fmt::join(parameters, ", "));
}

/// With `only_cases`, the scalars and dynamic dims of each case; otherwise empty.
Json only_cases_of(const Problem& problem) {
  Json cases = Json::array();
  if (!problem.only_cases) return cases;
  for (const Case& each : problem.all_cases()) {
    Json values{{"scalars", Json::array()}, {"dims", Json::array()}};
    for (const Scalar& scalar : problem.scalars)
      values["scalars"].push_back(each.scalars.at(scalar.name));
    for (const Dim& dim : problem.dims) {
      if (dim.is_dynamic()) values["dims"].push_back(each.dims.at(dim.name));
    }
    cases.push_back(values);
  }
  return cases;
}

Json interface_of(const Problem& problem, const ExportedKernels& exported) {
  Json json{
      {"name", export_name(problem)},
      {"version", "0+k" + kernel_id(problem.name, exported.champion)},
      {"target", problem.target},
      {"architecture", exported.environment.architecture},
      {"sources", export_sources(problem, exported)},
      {"schemas",
       {{"run", run_schema(problem)}, {"covers", parameter_schema(problem, false) + " -> Tensor"}}},
      {"only_cases", only_cases_of(problem)},
      {"reference_fallback", falls_back_on_reference(problem, exported)},
      {"inputs", tensors_of(problem.inputs, problem.target)},
      {"outputs", tensors_of(problem.outputs, problem.target)},
      {"scalars", Json::array()},
      {"fixed_dims", Json::object()},
      {"dynamic_dims", Json::array()}};
  json["sources"]["python/operator.cpp"] = {"-std=c++20", "-O2", "-DNDEBUG"};
  if (problem.has_constants()) json["schemas"]["prepare"] = prepare_schema(problem);
  for (const auto& [name, type, range] : problem.scalars) {
    json["scalars"].push_back(
        {{"name", python_name(name)}, {"type", type}, {"low", range.low}, {"high", range.high}});
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) {
      json["fixed_dims"][dim.name] = dim.min;
      continue;
    }
    const std::optional<InputAxis> from = axis_of(problem, dim);
    json["dynamic_dims"].push_back({{"dim", dim.name},
                                    {"name", python_name(dim.name)},
                                    {"low", dim.min},
                                    {"high", dim.max},
                                    {"multiple_of", dim.multiple_of},
                                    {"at_least", dim.at_least},
                                    {"at_most", dim.at_most},
                                    {"from", from ? Json{from->input, from->axis} : Json()}});
  }
  return json;
}

}  // namespace

std::string python_name(const std::string& name) {
  constexpr std::string_view taken =
      "False None True as assert async await def del elif except finally from global import in is "
      "lambda nonlocal pass raise with yield self torch prepare NotCovered model covers";
  return mentions(taken, name) ? name + "_" : name;
}

std::string torch_dtype(ElementType type) {
  constexpr std::array names{"float64",       "float32",     "float16", "bfloat16",
                             "float8_e4m3fn", "float8_e5m2", "int8",    "uint8",
                             "int32",         "uint32",      "int64"};
  return names.at(static_cast<std::size_t>(type));
}

Files torch_package_files(const Problem& problem, const ExportedKernels& exported) {
  Files values = interface_values(problem);
  values["function"] = python_name(export_name(problem));
  values["run_schema"] = run_schema(problem);
  values["prepare_schema"] = prepare_schema(problem);
  const std::string package = fmt::format("python/kevo_{}/", export_name(problem));
  Files files{{"pyproject.toml", fill_export_template("pyproject.in", values)},
              {"python/signature.h", torch_signature(problem, exported)},
              {package + "__init__.py", fill_export_template("init.in", values)},
              {package + "interface.json", to_text(interface_of(problem, exported), 2) + "\n"}};
  for (const std::string name : {"kevo_build.py", "operator.cpp", "torch_abi.h"}) {
    files["python/" + name] = export_templates().at(name);
  }
  for (const auto* name : {"coverage.py", "custom_op.py", "fakes.py", "layouts.py",
                           "no_backward.py", "prepared_cache.py"}) {
    files[package + name] = export_templates().at(name);
  }
  return files;
}

}  // namespace kevo
