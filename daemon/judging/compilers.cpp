#include "daemon/judging/compilers.hpp"

#include <fmt/format.h>

#include "util/text.hpp"

namespace kevo {
namespace {

using gpu::Product;

Confirmation export_rejected(const Judgement& why) {
  return {.judgement = rejection(why.verdict, "its export does not build: " + why.reason),
          .checks = {{"export", CheckOutcome::failed}}};
}

Binary binary_of(gpu::Compiled built, std::string_view what, const Problem& problem) {
  if (!built.rejection) return std::move(built.binary);
  throw Error(
      fmt::format("{} of {} does not compile:\n{}", what, problem.name, built.rejection->reason));
}

/// The line of a failed build's log which says that a header or a library is not installed; empty
/// if the build failed for another cause.
std::string missing_dependency(std::string_view log) {
  for (const std::string_view line : split(log, '\n')) {
    const bool no_header = contains(line, "fatal error: ") && !contains(line, "cc1") &&
                           line.ends_with("No such file or directory");
    if (no_header || contains(line, "cannot find -l")) return std::string(line);
  }
  return {};
}

std::optional<Binary> binary_if_built(gpu::Compiled built) {
  return built.rejection ? std::nullopt : std::optional(std::move(built.binary));
}

}  // namespace

Confirmation champion_failed(const Judgement& rejection) {
  if (rejection.verdict == Verdict::evaluator_error) throw Error(rejection.reason);
  return {.judgement = {.reason = "the champion does not compile"}, .champion_failure = rejection};
}

Environment Compilers::describe(Target target) {
  return answer_in<Environment>(workers_.for_kernels.call({gpu::DescribeToolchain{target}, limits_},
                                                          worker_grace_seconds, priority_));
}

gpu::Compiled Compilers::compile(gpu::Compile order) {
  order.problem.data.clear();  // large, and of no use to a compiler
  WorkerPool& pool =
      order.product == Product::baseline ? workers_.for_baselines : workers_.for_kernels;
  return answer_in<gpu::Compiled>(pool.call(
      {std::move(order), limits_}, 2 * limits_.compile_seconds + worker_grace_seconds, priority_));
}

std::future<gpu::Compiled> Compilers::start(const Problem& problem, Product product,
                                            const Environment& where, const Candidate& candidate) {
  return std::async(std::launch::async, &Compilers::compile, this,
                    gpu::Compile{problem, product, candidate, where.architecture});
}

gpu::Compiled Compilers::kernel(const Problem& problem, const Candidate& candidate,
                                const Environment& where, Product product) {
  return compile({problem, product, candidate, where.architecture});
}

void Compilers::build_listed(const Problem& problem, const Environment& where,
                             gpu::CompiledProblem& compiled) {
  for (const BaselineSettings& listed : problem.baselines) {
    if (listed.is_python() || !listed.runs_on(where.architecture)) continue;
    gpu::Compile order{
        .problem = problem, .product = Product::baseline, .architecture = where.architecture};
    order.problem.baseline = listed;
    gpu::Compiled library = compile(std::move(order));
    const std::string missing =
        library.rejection ? missing_dependency(library.rejection->reason) : "";
    if (missing.empty()) {
      compiled.listed[listed.name] = binary_of(std::move(library), listed.file, problem);
    } else {
      compiled.unbuilt[listed.name] = missing;
    }
  }
}

BuiltProblem Compilers::build(const Problem& problem, const Environment& where) {
  const std::string extension = problem.source_extension();
  std::future<gpu::Compiled> inputs;
  std::future<gpu::Compiled> baseline;
  if (problem.files.contains("inputs.cpp")) inputs = start(problem, Product::inputs, where);
  if (problem.files.contains("baseline" + extension))
    baseline = start(problem, Product::baseline, where);

  BuiltProblem built;
  if (problem.has_reference()) {
    auto truth = start(problem, Product::truth, where);
    auto single = start(problem, Product::single, where);
    auto perturbed = start(problem, Product::perturbed, where);
    Problem without_rules = problem;
    without_rules.rules = {};
    built.compiled.reference = binary_of(kernel(without_rules, {problem.reference()}, where),
                                         "reference" + extension, problem);
    built.compiled.truth = binary_of(
        truth.get(), "with its floating tensors as double, reference" + extension, problem);
    built.compiled.single = binary_if_built(single.get());
    built.compiled.perturbed = binary_if_built(perturbed.get());
  }
  if (inputs.valid()) built.compiled.inputs = binary_of(inputs.get(), "inputs.cpp", problem);
  build_listed(problem, where, built.compiled);
  if (!baseline.valid()) return built;
  gpu::Compiled library = baseline.get();
  if (library.rejection && problem.baseline.optional && !problem.baseline_is_truth()) {
    built.baseline_failure = missing_dependency(library.rejection->reason);
  }
  if (built.baseline_failure.empty()) {
    built.compiled.baseline = binary_of(std::move(library), "baseline" + extension, problem);
  }
  return built;
}

BuiltProblem Compilers::problem(const Problem& problem, const Environment& where) {
  std::unique_lock finding(workers_.mutex);
  auto& [building, known] = workers_.built[{problem.name, where.architecture}];
  finding.unlock();

  const std::scoped_lock lock(building);
  if (known.compiled.problem.version != problem.version_with_baselines()) {
    known = build(problem, where);
    known.compiled.problem.version = problem.version_with_baselines();
  }
  BuiltProblem built = known;
  built.compiled.problem = problem;  // names may change within a version
  built.compiled.environment = where;
  return built;
}

OrderOrRejection<gpu::Confirm> Compilers::confirmation(const Problem& problem,
                                                       const Candidate& challenger,
                                                       const std::optional<Candidate>& champion,
                                                       const Environment& where, Id& code_hash) {
  // A CPU's export depends on the compiled kernel. nvcc is slow, so it starts at once.
  std::vector<std::future<gpu::Compiled>> exporting;
  if (problem.target == Target::cuda) {
    for (const Product part :
         {Product::export_probe, Product::export_cubin, Product::export_library}) {
      exporting.push_back(start(problem, part, where, challenger));
    }
  }
  const gpu::Compiled built = kernel(problem, challenger, where);
  if (built.rejection) return Confirmation{.judgement = *built.rejection};
  code_hash = built.code_hash;
  if (problem.target == Target::cpu) {
    exporting.push_back(std::async(std::launch::async, &Compilers::compile, this,
                                   gpu::Compile{.problem = problem,
                                                .product = Product::export_probe,
                                                .candidate = challenger,
                                                .architecture = where.architecture,
                                                .machine_flags = where.machine_flags,
                                                .reentrant = built.binary.resources.reentrant}));
  }

  gpu::Confirm order{.compiled = this->problem(problem, where).compiled,
                     .challenger = built.binary};
  if (champion) {
    gpu::Compiled rival = kernel(problem, *champion, where);
    if (rival.rejection) return champion_failed(*rival.rejection);
    order.champion = std::move(rival.binary);
  }
  std::vector<Binary> exported;
  for (std::future<gpu::Compiled>& part : exporting) {
    gpu::Compiled compiled = part.get();
    if (compiled.rejection) return export_rejected(*compiled.rejection);
    exported.push_back(std::move(compiled.binary));
  }
  order.export_probe = exported.front();
  if (problem.target == Target::cuda) {
    order.export_cubin = exported[1];
    order.export_library = exported[2];
  }
  return order;
}

OrderOrRejection<gpu::CheckExport> Compilers::export_check(const Problem& problem,
                                                           const Files& folder,
                                                           const Environment& where) {
  gpu::Compiled library = compile(
      {problem, Product::export_library, {}, where.architecture, folder, where.machine_flags});
  if (library.rejection) return export_rejected(*library.rejection);
  return gpu::CheckExport{this->problem(problem, where).compiled, std::move(library.binary)};
}

}  // namespace kevo
