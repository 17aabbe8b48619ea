// Shows what the compiler makes of a kernel, and what a model would be asked, with no device.
#include <fmt/format.h>

#include "daemon/protocol/format.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/tools/listing.hpp"
#include "evo/prompts/prompt_writer.hpp"
#include "util/text.hpp"

namespace kevo::requests {
namespace {

constexpr std::int64_t preview_tokens = 100'000;

void check_architecture(const Problem& problem, std::string_view name) {
  if (name.empty()) return;
  if (problem.target == Target::cpu) {
    throw Error(problem.name +
                " is for the CPU, and is built for this machine's. Leave out --arch");
  }
  std::string_view digits = name.starts_with("sm_") ? name.substr(3) : "";
  if (digits.ends_with('a') || digits.ends_with('f')) digits.remove_suffix(1);
  const bool is_number = digits.find_first_not_of("0123456789") == std::string_view::npos;
  if (!is_number || digits.size() < 2 || digits.size() > 3 || std::stoi(std::string(digits)) < 80) {
    throw Error(
        fmt::format("'{}' is no architecture that kevo builds for. Give sm_80 or later, such as "
                    "sm_90a for an H100",
                    headline(name, 40)));
  }
}

/// Empty unless the problem was added as it is now, and for that architecture if one is named.
ProblemRecord fitting_record(const Backend& backend, const Problem& problem,
                             const std::string& architecture) {
  if (!backend.store().problems().contains(problem.name)) return {};
  const ProblemRecord& record = backend.store().added(problem.name).record;
  const bool fits =
      record.version == problem.version &&
      (architecture.empty() || architecture == record.validation.environment.architecture);
  return fits ? record : ProblemRecord{};
}

Environment environment_for(Evaluator& evaluator, const ProblemRecord& record,
                            const std::string& architecture) {
  if (!record.context.empty()) return record.validation.environment;
  if (!architecture.empty()) {
    Environment where = evaluator.toolchain();
    where.device = "An NVIDIA GPU";
    where.architecture = architecture;
    return where;
  }
  const Target target = evaluator.toolchain().target;
  try {
    return evaluator.environment();
  } catch (const Error& error) {
    if (target == Target::cpu) throw;
    throw Error(fmt::format(
        "name the GPU's architecture, as in --arch sm_90a, since none can be asked here: {}",
        error.what()));
  }
}

/// The champion, or else the reference.
MeasuredKernel preview_parent(const Backend& backend, const Problem& problem,
                              const ProblemRecord& record) {
  const Id champion =
      record.context.empty() ? Id() : backend.archive().standings(record)->champion();
  if (champion.empty()) {
    return {{.candidate = {problem.has_reference() ? problem.reference() : ""},
             .origin = Origin::reference}};
  }
  return {backend.archive().kernel(champion).value(),
          backend.archive().standings(record)->confirmed(champion)->outcome()->measurement};
}

}  // namespace

void compile_kernel(Backend& backend, const api::CompileRequest& request,
                    const CallerOf<api::CompiledKernel>& caller) {
  const Problem problem = backend.resolve(request.problem).problem;
  check_architecture(problem, request.architecture);
  const ProblemRecord record = fitting_record(backend, problem, request.architecture);
  const auto work = [=](Evaluator& evaluator) {
    const std::string architecture =
        environment_for(evaluator, record, request.architecture).architecture;
    const gpu::Compiled built = evaluator.compile_as(
        problem, {request.source},
        request.assembly ? gpu::Product::listed : gpu::Product::inspected, architecture);
    if (!built.rejection && request.assembly && built.assembly.empty())
      throw Error(tools::no_disassembler);
    const Judgement outcome = built.rejection.value_or(Judgement{.verdict = Verdict::ok});
    const Resources& resources = built.binary.resources;
    return caller.answering({outcome.verdict, outcome.reason, architecture, built.report,
                             resources.compiler_notes, resources.instructions, built.assembly});
  };
  backend.scheduler.evaluators().start(
      problem, {}, Priority::request, [work, caller](Evaluator& evaluator) {
        return caller.attempt_off_loop([&] { return work(evaluator); });
      });
}

void preview_prompt(Backend& backend, const api::PromptRequest& request,
                    const CallerOf<api::PromptPreview>& caller) {
  const Problem problem = backend.resolve(request.problem).problem;
  check_architecture(problem, request.architecture);
  const ProblemRecord record = fitting_record(backend, problem, request.architecture);
  const PromptInputs inputs{.parent = preview_parent(backend, problem, record),
                            .ideas = backend.config.search.ideas,
                            .categories = {Category::memory, Category::compute},
                            .idea = std::string(trim(request.idea))};
  const auto work = [=, templates = backend.store().templates()](Evaluator& evaluator) {
    ProblemInfo info{problem, record.validation};
    info.validation.environment = environment_for(evaluator, record, request.architecture);
    const PromptKind kind = inputs.idea.empty() ? PromptKind::ideas : PromptKind::code;
    const PromptText parts = PromptWriter(templates).write(kind, info, inputs, preview_tokens);
    const std::string text = Prompt{.stable = parts.stable, .request = parts.request}.text();
    return caller.answering({std::string(name_of(kind)), info.validation.environment.architecture,
                             estimate_tokens(text), text});
  };
  backend.scheduler.evaluators().start(
      problem, {}, Priority::request, [work, caller](Evaluator& evaluator) {
        return caller.attempt_off_loop([&] { return work(evaluator); });
      });
}

}  // namespace kevo::requests
