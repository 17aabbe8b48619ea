#include "gpu/contract/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"
#include "gpu/contract/export/model_new.hpp"

namespace kevo::requests {
namespace {

constexpr std::size_t max_ancestors = 1000;

/// Along first parents, oldest first.
std::vector<Idea> ideas_behind(const Archive& archive, const Kernel& kernel) {
  std::vector<Idea> ideas;
  std::optional<Kernel> at = kernel;
  for (std::size_t steps = 0; at && steps < max_ancestors; ++steps) {
    if (!at->idea.empty() && std::ranges::count(ideas, at->idea, &Idea::id) == 0) {
      if (auto idea = archive.idea(at->idea)) ideas.push_back(std::move(*idea));
    }
    at = at->parents.empty() ? std::nullopt : archive.kernel(at->parents[0]);
  }
  std::ranges::reverse(ideas);
  return ideas;
}

/// Empty unless the kernel is confirmed in the problem's present context.
std::optional<Champion> confirmed(const Archive& archive, const ProblemRecord& record,
                                  const Id& id) {
  if (id.empty()) return std::nullopt;
  const auto confirmation = archive.standings(record)->confirmation(id);
  if (!confirmation || confirmation->judgement.verdict != Verdict::ok) return std::nullopt;
  const Kernel kernel = archive.kernel(id).value();
  return Champion{.kernel = kernel,
                  .confirmation = *confirmation,
                  .environment = record.validation.environment,
                  .ideas = ideas_behind(archive, kernel)};
}

Kernel reference_kernel(const Problem& problem) {
  if (!problem.has_reference()) {
    throw Error(
        fmt::format("{} has no reference{} to fall back on. Give --fallback the id of a "
                    "confirmed kernel",
                    problem.name, problem.source_extension()));
  }
  const Candidate candidate{.source = problem.reference()};
  return {.id = kernel_id(problem.name, candidate),
          .problem = problem.name,
          .candidate = candidate,
          .origin = Origin::reference};
}

/// `typed` is "reference" or the start of an id.
Kernel fallback_kernel(Backend& backend, const AddedProblem& added, const std::string& typed) {
  if (typed == "reference") return reference_kernel(*added.problem);
  const std::string& name = added.record.name;
  const std::string hint = fmt::format(
      "--fallback takes `reference`, or a kernel that `kevo list {}` shows as confirmed", name);
  const Id id = backend.find_id(typed, {RecordKind::kernel}, hint);
  const std::optional<Champion> found = confirmed(backend.archive(), added.record, id);
  if (!found) throw Error(fmt::format("{} is not a confirmed kernel of {}. {}", id, name, hint));
  if (const std::string why = why_not_portable(*found); !why.empty()) {
    throw Error(fmt::format("{} is not portable: {}. {}", id, why, hint));
  }
  return found->kernel;
}

ExportExtras extras_for(Backend& backend, const AddedProblem& added, const api::Champion& champion,
                        const api::ExportRequest& request) {
  if (request.format != "cmake" && request.format != "torch") {
    throw Error(fmt::format("an export's format is cmake or torch, not '{}'", request.format));
  }
  ExportExtras extras{.torch = request.format == "torch"};
  for (const api::CaseTiming& timed : champion.confirmation.cases) {
    extras.case_champions.push_back(
        confirmed(backend.archive(), added.record, timed.champion ? timed.champion->id : ""));
  }
  if (request.fallback) extras.fallback = fallback_kernel(backend, added, *request.fallback);
  return extras;
}

}  // namespace

void export_kernel(Backend& backend, const api::ExportRequest& request,
                   const CallerOf<api::Export>& caller) {
  const AddedProblem& added = backend.added(request.problem);
  const Problem& problem = *added.problem;
  api::Export exported{{best(backend, {request.problem})}};
  const Champion champion = confirmed(backend.archive(), added.record, exported.best.id).value();
  const ExportExtras extras = extras_for(backend, added, exported.best, request);
  exported.files = export_files(problem, champion, extras);
  if (extras.torch && is_imported_module(problem)) {
    const std::string warning = training_mode_warning(problem);
    if (!warning.empty()) exported.best.conditions.warnings.push_back(warning);
  }
  if (!request.check) return caller.answer(exported);

  backend.scheduler.evaluators().start(
      problem, added.record.validation.environment, Priority::request,
      [problem = added.problem, exported, caller,
       archive_ms = expected_export_ms(problem, champion, extras)](Evaluator& evaluator) mutable {
        const Confirmation outcome = evaluator.check_export(*problem, exported.files);
        exported.best.check = {confirmed_view(*problem, outcome), archive_ms};
        return caller.answering(exported);
      });
}

}  // namespace kevo::requests
