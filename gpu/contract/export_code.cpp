#include "gpu/contract/export_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "evo/vocabulary/text.hpp"
#include "gpu/contract/overloads.hpp"
#include "gpu/contract/source_parts.hpp"

namespace kevo {

/// The files under `templates/`, by name.
const Files& export_templates();

namespace {

struct Parameter {
  std::string name;
  std::string c_type;
  std::string cast;  ///< From the C type to the member of Args, where they differ.
  std::string remark;
};

Parameter tensor_parameter(const Tensor& tensor, bool writable, Target target) {
  const std::string qualifier = writable ? "" : "const ";
  const std::string pointer = qualifier + cpp_type(tensor.type, target) + "*";
  const bool known_to_c = !is_floating(tensor.type) || size_of(tensor.type) >= 4;
  return {.name = tensor.name,
          .c_type = known_to_c ? pointer : qualifier + "void*",
          .cast = known_to_c ? "" : pointer,
          .remark = fmt::format("{} [{}], {}", name_of(tensor.type), fmt::join(tensor.shape, ", "),
                                tensor.inout ? "updated in place"
                                : writable   ? "output"
                                             : "input")};
}

std::vector<Parameter> tensor_parameters(const Problem& problem) {
  std::vector<Parameter> parameters;
  parameters.reserve(problem.inputs.size() + problem.outputs.size());
  for (const Tensor& input : problem.inputs) {
    parameters.push_back(tensor_parameter(input, input.inout, problem.target));
  }
  for (const Tensor& output : problem.outputs) {
    parameters.push_back(tensor_parameter(output, true, problem.target));
  }
  return parameters;
}

std::vector<Parameter> value_parameters(const Problem& problem) {
  std::vector<Parameter> parameters;
  parameters.reserve(problem.scalars.size() + problem.dims.size());
  for (const auto& [name, type, range] : problem.scalars) {
    parameters.push_back(
        {name, cpp_type(type, problem.target), "", fmt::format("{} to {}", range.low, range.high)});
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    parameters.push_back(
        {dim.name, "int", "",
         fmt::format("{} to {}, a multiple of {}", dim.min, dim.max, dim.multiple_of)});
  }
  return parameters;
}

template <class Spell>
std::string listed(const std::vector<Parameter>& parameters, std::string_view between,
                   Spell spell) {
  std::vector<std::string> spelled(parameters.size());
  std::ranges::transform(parameters, spelled.begin(), spell);
  return fmt::format("{}", fmt::join(spelled, between));
}

std::string declared(const Parameter& parameter) {
  return parameter.c_type + " " + parameter.name;
}

std::string passed(const Parameter& parameter) {
  if (parameter.cast.empty()) return parameter.name;
  return fmt::format("static_cast<{}>({})", parameter.cast, parameter.name);
}

/// The condition under which the values in `a` are ones that were judged.
std::string coverage(const Problem& problem) {
  std::vector<std::string> terms;
  terms.reserve(problem.scalars.size() + problem.dims.size());
  for (const auto& [name, type, range] : problem.scalars) {
    terms.push_back(fmt::format("a.{0} >= {1}({2}) && a.{0} <= {1}({3})", name,
                                cpp_type(type, problem.target), range.low, range.high));
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    terms.push_back(fmt::format("a.{0} >= {1} && a.{0} <= {2} && a.{0} % {3} == 0", dim.name,
                                dim.min, dim.max, dim.multiple_of));
  }
  return terms.empty() ? "true" : fmt::format("{}", fmt::join(terms, " &&\n         "));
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

/// C linkage would escape the namespace and clash with other exports. A mere declaration keeps it:
/// that names something of the toolkit's or the C library's.
std::string without_c_linkage(std::string source) {
  constexpr std::string_view linkage = "extern \"C\"";
  for (std::size_t at = source.find(linkage); at != std::string::npos;
       at = source.find(linkage, at + 1)) {
    const std::size_t end = source.find_first_of(";{", at);
    if (end == std::string::npos) break;
    const std::string_view head = std::string_view(source).substr(at, end - at);
    if (source[end] == '{' || mentions(head, "__global__")) {
      source.replace(at, linkage.size(), "extern \"C++\"");
    }
  }
  return source;
}

/// Replaces each `@key@`. One pass, so that nothing in a value is taken for a key.
std::string fill_template(const std::string& name, const Files& values) {
  std::string text;
  bool is_key = false;
  for (const std::string_view piece : split(export_templates().at(name), '@')) {
    text += is_key ? values.at(std::string(piece)) : std::string(piece);
    is_key = !is_key;
  }
  return text;
}

std::string unused_name(std::string name, const std::vector<Parameter>& parameters) {
  while (std::ranges::count(parameters, name, &Parameter::name) != 0) name += '_';
  return name;
}

Files interface_values(const Problem& problem) {
  const std::vector<Parameter> tensors = tensor_parameters(problem);
  const std::vector<Parameter> values = value_parameters(problem);
  std::vector<Parameter> all = tensors;
  all.insert(all.end(), values.begin(), values.end());
  const auto remarked = [](const Parameter& p) { return " *   " + p.name + ": " + p.remark; };
  const auto aligned = [](const Parameter& p) { return "is_aligned(a." + p.name + ")"; };
  const auto designated = [](const Parameter& p) { return "." + p.name + " = " + p.name; };
  return {{"name", export_name(problem)},
          {"alignment", std::to_string(tensor_alignment(problem.target))},
          {"dims", dim_constants(problem)},
          {"remarks", listed(all, "\n", remarked)},
          {"parameters", listed(all, ", ", declared)},
          {"arguments", listed(all, ", ", passed)},
          {"value_parameters", values.empty() ? "void" : listed(values, ", ", declared)},
          {"value_arguments", listed(values, ", ", designated)},
          {"aligned", listed(tensors, " && ", aligned)},
          {"covered", coverage(problem)},
          {"workspace", unused_name("workspace", all)},
          {"stream", unused_name("stream", all)}};
}

}  // namespace

std::string export_name(const Problem& problem) {
  return replace_all(problem.name, "-", "_");
}

Files export_code(const Problem& problem, const Candidate& candidate,
                  const std::string& architecture) {
  const bool cuda = problem.target == Target::cuda;
  const std::string preamble = declarations(problem, candidate, flavour_of(problem, candidate));
  const std::string code = preamble + candidate.source;

  Files files;
  Files values = interface_values(problem);
  std::vector<std::string> headers = prelude_headers(problem.target, code);
  if (cuda) headers.insert(headers.end(), {"plan_record.h", "tensor_maps.h", "launcher.h"});
  values["prelude"] = "";
  for (const std::string& header : headers) {
    files["kevo/" + header] = prelude_files().at(header);
    values["prelude"] += fmt::format("#include \"kevo/{}\"\n", header);
  }
  values["includes"] = implied_includes(problem.target, code) + hoisted_includes(candidate.source);
  values["declarations"] = overloaded_built_ins(problem.target, candidate.source) + preamble;
  values["source"] = without_c_linkage(guard_launches(candidate.source));
  values["architecture"] = architecture;
  if (cuda) values["capability"] = std::to_string(std::stoi(architecture.substr(3)));

  const std::string target(name_of(problem.target));
  files[export_name(problem) + ".h"] = fill_template(target + "_header.in", values);
  files[export_name(problem) + problem.source_extension()] =
      fill_template(target + "_source.in", values);
  return files;
}

std::string export_cubin_unit(const Problem& problem) {
  return fill_template("cuda_cubin.in", interface_values(problem));
}

std::string export_probe_unit(const Problem& problem) {
  return fill_template(std::string(name_of(problem.target)) + "_probe.in",
                       interface_values(problem));
}

}  // namespace kevo
