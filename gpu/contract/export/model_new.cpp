#include "gpu/contract/export/model_new.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/types/json.hpp"
#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/single_file.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/export/torch_package.hpp"
#include "gpu/contract/export_code.hpp"
#include "util/error.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using Words = std::vector<std::string>;

std::string with_commas(const Words& words) {
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string attribute(const std::string& dotted_path) {
  std::string expression = "self";
  for (const std::string_view part : split(dotted_path, '.')) {
    const std::string name(part);
    expression = is_identifier(name) && python_name(name) == name
                     ? fmt::format("{}.{}", expression, name)
                     : fmt::format("getattr({}, {})", expression, to_text(name));
  }
  return expression;
}

/// The text of `forward`, from `module.json`.
class Forward {
 public:
  explicit Forward(const Problem& problem)
      : problem_(problem), module_(Json::parse(problem.files.at("module.json"))) {
    for (const Json& argument : module_.at("arguments")) add_parameter(argument);
    if (module_.contains("parameters")) {
      parameters_ = module_.at("parameters").get<Words>();
      parameters_.insert(parameters_.begin(), "self");
    }
    for (const auto& [name, path] : module_.at("state").items()) values_[name] = attribute(path);
    for (const auto& [name, expression] : module_.value("held", Files{})) {
      const bool of_instance = expression.starts_with("module");  // else of the file: `model.NAME`
      values_[name] = of_instance ? "self" + expression.substr(6) : "_kevo." + expression;
    }
  }

  Files text() {
    Words operands;
    for (const Tensor& input : problem_.inputs) operands.push_back(operand(input));
    for (const Scalar& scalar : problem_.scalars) operands.push_back(values_.at(scalar.name));
    Words results;
    for (const Tensor& output : problem_.outputs) {
      results.push_back(python_name(output.name));
      values_[output.name] =
          is_bool(output.name) ? fmt::format("_kevo_mask({})", results.back()) : results.back();
    }
    return {{"forward_parameters", with_commas(parameters_)},
            {"literal_checks", literal_checks_},
            {"operands", with_commas(operands)},
            {"results", results.empty() ? "" : with_commas(results) + " = "},
            {"returned", returned()}};
  }

 private:
  /// The next argument: a parameter of its own, or else its place in one.
  std::string place_of(const std::string& parameter) const {
    if (!module_.contains("places")) return parameter;
    return module_.at("places").at(parameters_.size() - 1).get<std::string>();
  }

  void add_parameter(const Json& argument) {
    if (!argument.contains("literal")) {
      const std::string name = argument.at(argument.contains("input") ? "input" : "scalar");
      parameters_.push_back(values_[name] = place_of(python_name(name)));
      return;
    }
    const std::string name = place_of(fmt::format("_argument{}", parameters_.size()));
    const std::string literal = argument.at("literal");
    literal_checks_ += fmt::format(
        "        if {} != ({}):\n            raise _kevo.NotCovered({})\n", name, literal,
        to_text(
            fmt::format("the kernel has argument {} fixed at {}", parameters_.size(), literal)));
    parameters_.push_back(name);
  }

  bool is_bool(const std::string& name) const {
    return std::ranges::count(module_.value("bool", Words{}), name) != 0;
  }

  std::string operand(const Tensor& input) const {
    std::string value = values_.at(input.name);
    if (!input.inout) {
      // KernelBench casts every input to its floating type, masks and indices too.
      if (!is_floating(input.type)) {
        value +=
            fmt::format(".to(torch.{})", is_bool(input.name) ? "bool" : torch_dtype(input.type));
      }
      value += ".contiguous()";
    }
    return value;
  }

  std::string returned() const {
    Words outputs;
    for (const Json& name : module_.at("outputs")) {
      outputs.push_back(name.is_null() ? "None" : values_.at(name));
    }
    if (const Words around = module_.value("around_outputs", Words{}); !around.empty()) {
      std::string text = around.front();
      for (std::size_t i = 0; i < outputs.size(); ++i) text += outputs[i] + around.at(i + 1);
      return text;
    }
    const std::string kind = module_.at("returns");
    if (kind == "tensor") return outputs.at(0);
    if (kind == "list") return fmt::format("[{}]", with_commas(outputs));
    return fmt::format("({}{})", with_commas(outputs), outputs.size() == 1 ? "," : "");
  }

  const Problem& problem_;
  Json module_;
  Words parameters_{"self"};
  Files values_;  ///< The Python expression for each name of the problem's.
  std::string literal_checks_;
};

Files forward_text(const Problem& problem) {
  try {
    return Forward(problem).text();
  } catch (const std::exception&) {
    throw Error(
        fmt::format("the module.json of {} does not describe its tensors and scalars. "
                    "Import the module again, or remove that file to export no ModelNew",
                    problem.name));
  }
}

}  // namespace

bool is_imported_module(const Problem& problem) {
  return problem.files.contains("module.json") && problem.files.contains("model.py");
}

std::string training_mode_warning(const Problem& problem) {
  Words found;
  for (const auto* sign :
       {"BatchNorm", "Dropout", "dropout", "RReLU", "track_running_stats", ".training"}) {
    if (contains(problem.files.at("model.py"), sign)) found.emplace_back(sign);
  }
  if (found.empty()) return {};
  return fmt::format(
      "Model uses {}, so it may give other results in training mode. KernelBench's evaluator "
      "does not call eval(), and then reports a mismatch.",
      fmt::join(found, " and "));
}

std::string model_new_source(const Problem& problem, Files package) {
  const std::string folder = fmt::format("python/kevo_{}/", export_name(problem));
  package[folder + "model.py"] = problem.files.at("model.py");
  package[folder + "judged_arguments.py"] = export_templates().at("judged_arguments.py");
  Files values = interface_values(problem);
  values.merge(forward_text(problem));
  const Json module = Json::parse(problem.files.at("module.json"));
  for (const std::string& name : module.value("/origin/siblings"_json_pointer, Words{})) {
    if (problem.files.contains(name))
      package[name] = problem.files.at(name);  // model.py imports it
  }
  values["loader"] = single_file_loader(problem, std::move(package), {"model", "judged_arguments"});
  values["training_warning"] = training_mode_warning(problem);
  return fill_export_template("model_new.in", values);
}

}  // namespace kevo
