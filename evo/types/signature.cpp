#include "evo/types/signature.hpp"

#include <fmt/format.h>

#include <utility>

#include "evo/types/expression.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

std::string pointer_type(const Tensor& tensor, bool writable, Target target, Flavour flavour) {
  const bool floating = is_floating(tensor.type);
  const bool widened = floating && flavour == Flavour::truth;
  const std::string element = (writable ? "" : "const ") +
                              (widened ? std::string("double") : cpp_type(tensor.type, target));
  const bool viewed = floating && flavour == Flavour::reference && size_of(tensor.type) < 4;
  return viewed ? fmt::format("kevo::View<{}>", element) : element + "*";
}

std::string tensor_member(const Tensor& tensor, bool writable, Target target, Flavour flavour) {
  std::string remark = fmt::format("[{}]", fmt::join(tensor.shape, ", "));
  if (!tensor.strides.empty()) {
    remark += fmt::format(", strides in elements [{}]", fmt::join(tensor.strides, ", "));
  }
  if (tensor.align != 0) remark += fmt::format(", aligned to {} bytes", tensor.align);
  if (tensor.constant) remark += ", constant";
  if (tensor.range) {
    const auto end = [](const std::string& expression, double number) {
      return expression.empty() ? fmt::format("{}", number) : expression;
    };
    remark += fmt::format(", in {} to {}", end(tensor.at_least, tensor.range->low),
                          end(tensor.at_most, tensor.range->high));
  }
  if (tensor.finite) remark += ", finite";
  if (!tensor.sentinels.empty()) {
    remark += fmt::format(", {} exactly {}", tensor.range ? "or" : "often",
                          fmt::join(tensor.sentinels, " or "));
  }
  if (tensor.inout) remark += ", updated in place";
  return fmt::format("  {} {};  // {}\n", pointer_type(tensor, writable, target, flavour),
                     tensor.name, remark);
}

}  // namespace

std::string cpp_type(ElementType type, Target target) {
  constexpr std::array cuda{"double",        "float",         "__half", "__nv_bfloat16",
                            "__nv_fp8_e4m3", "__nv_fp8_e5m2", "int8_t", "uint8_t",
                            "int32_t",       "uint32_t",      "int64_t"};
  const bool small_float = is_floating(type) && size_of(type) < 4;
  if (target == Target::cpu && small_float) return fmt::format("kevo::{}", name_of(type));
  return cuda.at(static_cast<std::size_t>(type));
}

std::string constant_declaration(const std::string& name, std::int64_t value) {
  return fmt::format("constexpr {} {} = {};\n", std::in_range<int>(value) ? "int" : "long long",
                     name, value);
}

std::vector<std::size_t> generated_inputs(const Problem& problem) {
  std::vector<std::size_t> named;
  const auto source = problem.files.find("inputs.cpp");
  if (source == problem.files.end()) return named;
  std::string code;
  for (const std::string_view line : split(source->second, '\n')) {
    code.append(line.substr(0, line.find("//"))) += '\n';
  }
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    if (mentions(code, problem.inputs[i].name)) named.push_back(i);
  }
  return named;
}

Problem generator_view(const Problem& problem) {
  Problem view{.target = Target::cpu, .dims = problem.dims, .scalars = problem.scalars};
  for (const std::size_t i : generated_inputs(problem)) {
    Tensor& tensor = view.inputs.emplace_back(problem.inputs[i]);
    tensor.inout = true;
    tensor.constant = false;
  }
  return view;
}

std::string signature(const Problem& problem, Flavour flavour) {
  std::string text;
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) text += constant_declaration(dim.name, dim.min);
  }
  text += "struct Args {\n";
  for (const Tensor& input : problem.inputs) {
    text += tensor_member(input, input.inout, problem.target, flavour);
  }
  for (const Tensor& output : problem.outputs) {
    text += tensor_member(output, true, problem.target, flavour);
  }
  if (problem.has_constants()) text += "  void* prepared;  // what prepare made of the constants\n";
  for (const Scalar& scalar : problem.scalars) {
    text += fmt::format("  {} {};  // {} to {}\n", cpp_type(scalar.type, problem.target),
                        scalar.name, scalar.range.low, scalar.range.high);
  }
  for (const Dim& dim : problem.dims) {
    if (!dim.is_dynamic()) continue;
    text += fmt::format("  int {};  // {}\n", dim.name, describe_sizes(dim));
  }
  return text + "};\n";
}

}  // namespace kevo
