#include "gpu/contract/export/solutions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/types/json.hpp"
#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/single_file.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/export/torch_extension.hpp"
#include "gpu/contract/export/torch_package.hpp"
#include "gpu/contract/export_code.hpp"
#include "util/error.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

/// How the benchmark calls the operation, as its importer has recorded it.
struct BenchmarkCall {
  std::string definition;              ///< Its name there; empty for a GPU MODE task.
  std::vector<std::string> arguments;  ///< The inputs and scalars, in the benchmark's order.
  std::vector<std::string> boxed;      ///< The inputs of one element that it passes as numbers.
  Files operands;                      ///< For each of them, a Python expression over `data`.
  std::string returned;                ///< A Python expression over `data` and `results`.
};

template <class Named>
void append_names(std::vector<std::string>& names, const std::vector<Named>& all) {
  for (const Named& one : all) names.push_back(one.name);
}

/// In the order in which the PyTorch operator takes them.
std::vector<std::string> operand_names(const Problem& problem) {
  std::vector<std::string> names;
  append_names(names, problem.inputs);
  append_names(names, problem.scalars);
  return names;
}

BenchmarkCall recorded_call(const Problem& problem, const std::string& format) {
  const auto file = problem.files.find("module.json");
  const Json record =
      file == problem.files.end() ? Json() : Json::parse(file->second, nullptr, false);
  const bool of_task = format == "gpu-mode";
  if (!record.contains(of_task ? "task" : "definition")) {
    throw Error(fmt::format("--format {} is for a problem imported from {}, and {} is not one",
                            format, of_task ? "a task.yml" : "a definition", problem.name));
  }
  try {
    BenchmarkCall call{.definition = record.value("definition", ""),
                       .arguments = record.at("arguments").get<std::vector<std::string>>(),
                       .boxed = record.at("boxed").get<std::vector<std::string>>(),
                       .operands = record.at("operands").get<Files>(),
                       .returned = record.at("returned").get<std::string>()};
    std::vector<std::string> outputs;
    append_names(outputs, problem.outputs);
    const std::vector<std::string> names = operand_names(problem);
    const auto has_operand = [&](const std::string& name) { return call.operands.contains(name); };
    if (std::ranges::is_permutation(call.arguments, names) &&
        std::ranges::all_of(names, has_operand) && record.at("outputs") == Json(outputs)) {
      return call;
    }
  } catch (const Json::exception& error) {
    throw Error(fmt::format("the module.json of {} is damaged ({}). Import the problem again",
                            problem.name, error.what()));
  }
  throw Error(fmt::format(
      "the module.json of {} does not describe its tensors and scalars. Import the problem again",
      problem.name));
}

/// A Python file with the function `entry`, which builds the export with the flags that were
/// judged.
std::string python_solution(const Problem& problem, const ExportedKernels& exported,
                            const BenchmarkCall& call, const std::string& entry) {
  for (const Dim& dim : problem.dims) {
    const auto has_it = [&](const Tensor& input) {
      return std::ranges::count(input.shape, dim.name) != 0;
    };
    if (!dim.is_dynamic() || std::ranges::any_of(problem.inputs, has_it)) continue;
    throw Error(fmt::format(
        "{} is not the length of an axis of an input, so this format cannot pass it to the kernel",
        dim.name));
  }
  Files package = export_code(problem, exported);
  package.merge(torch_package_files(problem, exported));
  Files values = interface_values(problem);
  values["loader"] = single_file_loader(problem, std::move(package));
  values["entry"] = entry;
  values["returned"] = call.returned;
  std::string& operands = values["operands"];
  for (const std::string& name : operand_names(problem)) {
    operands += fmt::format("\n        {},", call.operands.at(name));
  }
  return fill_export_template("solution.in", values);
}

std::string solution_json(const Problem& problem, const ExportedKernels& exported,
                          const BenchmarkCall& call, const Json& spec, const Files& files) {
  Json sources = Json::array();
  for (const auto& [path, content] : files) {
    sources.push_back({{"path", path}, {"content", content}});
  }
  const Json solution{
      {"name", fmt::format("kevo_{}_{}", export_name(problem), id_of({to_text(sources)}))},
      {"definition", call.definition},
      {"author", "kevo"},
      {"description",
       fmt::format("Kernel {}, judged on {}.", kernel_id(problem.name, exported.champion),
                   exported.environment.device)},
      {"spec", spec},
      {"sources", sources}};
  return to_text(solution, 2) + "\n";
}

/// SOL-ExecBench lets no Python solution compile, and builds a PyTorch extension with our flags.
std::string sol_execbench_solution(const Problem& problem, const ExportedKernels& exported,
                                   const BenchmarkCall& call) {
  if (exported.fallback) {
    throw Error("SOL-ExecBench builds all sources alike, so it cannot have a --fallback");
  }
  const bool cuda = problem.target == Target::cuda;
  std::vector<std::string> flags =
      export_sources(problem, exported).at(export_name(problem) + problem.source_extension());
  flags.emplace_back("-Iinclude");
  if (cuda) {
    // PyTorch's builder takes away operators that the kernel was judged with.
    flags.insert(flags.end(),
                 {"-U__CUDA_NO_HALF_OPERATORS__", "-U__CUDA_NO_HALF_CONVERSIONS__",
                  "-U__CUDA_NO_HALF2_OPERATORS__", "-U__CUDA_NO_BFLOAT16_CONVERSIONS__"});
  }
  Json options{{"cflags", {"-O2"}}, {"cuda_cflags", Json::array()}, {"ld_flags", Json::array()}};
  options[cuda ? "cuda_cflags" : "cflags"] = flags;
  const bool on_b200 = exported.environment.architecture.starts_with("sm_100");
  const Json spec{{"languages", {"cuda_cpp"}},
                  {"target_hardware", {on_b200 ? "B200" : "LOCAL"}},
                  {"entry_point", "extension.torch.cpp::run"},
                  {"destination_passing_style", true},
                  {"binding", "torch"},
                  {"compile_options", options}};
  Files files = export_code(problem, exported);
  files["extension.torch.cpp"] = torch_extension_source(problem, call.arguments, call.boxed);
  return solution_json(problem, exported, call, spec, files);
}

/// Its builders for C++ take no flags, so the solution is Python that does its own building.
std::string flashinfer_solution(const Problem& problem, const ExportedKernels& exported,
                                const BenchmarkCall& call) {
  const Json spec{{"language", "python"},
                  {"target_hardware", Json::array({name_of(problem.target)})},
                  {"entry_point", "main.py::run"},
                  {"destination_passing_style", false}};
  return solution_json(problem, exported, call, spec,
                       {{"main.py", python_solution(problem, exported, call, "run(*data)")}});
}

}  // namespace

bool is_benchmark_format(const std::string& format) {
  return format == "sol-execbench" || format == "flashinfer-trace" || format == "gpu-mode";
}

Files solution_files(const Problem& problem, const ExportedKernels& exported,
                     const std::string& format) {
  const BenchmarkCall call = recorded_call(problem, format);
  if (format == "gpu-mode") {
    return {{"submission.py", python_solution(problem, exported, call, "custom_kernel(data)")}};
  }
  return {{"solution.json", format == "sol-execbench"
                                ? sol_execbench_solution(problem, exported, call)
                                : flashinfer_solution(problem, exported, call)}};
}

std::string solution_warning(const Problem& problem, const std::string& format) {
  if (format != "gpu-mode" || problem.target != Target::cuda) return {};
  return "GPU MODE's hosted leaderboard turns away any file with the word \"stream\". This one has "
         "it, because it launches on PyTorch's current stream. The task's eval.py has no such "
         "rule.";
}

}  // namespace kevo
