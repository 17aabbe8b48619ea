#include "gpu/contract/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"
#include "gpu/contract/export/model_new.hpp"
#include "gpu/contract/export/solutions.hpp"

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
  const auto standings = archive.standings(record);
  const Evidence* evidence = standings->confirmed(id);
  if (evidence == nullptr) return std::nullopt;
  if (evidence->library_changed()) {
    throw Error(
        fmt::format("{0} was confirmed with another version of kevo's library. `kevo export {0}` "
                    "confirms it again",
                    id));
  }
  const Kernel kernel = archive.kernel(id).value();
  return Champion{.kernel = kernel,
                  .confirmation = *evidence->confirmation,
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
  ExportExtras extras{.torch = request.format == "torch"};
  if (is_benchmark_format(request.format)) extras.benchmark = request.format;
  for (const api::CaseTiming& timed : champion.confirmation.cases) {
    extras.case_champions.push_back(
        confirmed(backend.archive(), added.record, timed.champion ? timed.champion->id : ""));
  }
  if (request.fallback) extras.fallback = fallback_kernel(backend, added, *request.fallback);
  return extras;
}

/// A failure counts against the kernel that took the call. A folder that does not build, or a
/// judge that fails, says nothing of any kernel.
void record_check(Backend& backend, const Champion& champion, const ExportExtras& extras,
                  const Confirmation& outcome) {
  const Judgement& judgement = outcome.judgement;
  std::map<Id, Kernel> tested{{champion.kernel.id, champion.kernel}};
  for (std::size_t i = 0; i < extras.case_champions.size(); ++i) {
    const std::optional<Champion>& own = extras.case_champions[i];
    if (!own) continue;
    if (judgement.verdict == Verdict::ok) tested[own->kernel.id] = own->kernel;
    if (judgement.case_index == static_cast<int>(i)) tested = {{own->kernel.id, own->kernel}};
  }
  if (judgement.verdict != Verdict::ok && judgement.verdict != Verdict::wrong &&
      judgement.verdict != Verdict::crash && judgement.verdict != Verdict::forbidden)
    return;
  for (const auto& [id, kernel] : tested) {
    backend.scheduler.queue().record(kernel,
                                     {.purpose = Purpose::export_check, .confirmation = outcome});
  }
}

void export_confirmed(Backend& backend, const api::ExportRequest& request,
                      const api::Champion& best, const CallerOf<api::Export>& caller) {
  const AddedProblem added = backend.store().added(best.problem);
  const Problem& problem = *added.problem;
  const Champion champion = confirmed(backend.archive(), added.record, best.id).value();
  const ExportExtras extras = extras_for(backend, added, best, request);
  api::Export exported{{best}, export_files(problem, champion, extras), {best.id}};
  for (const auto& own : extras.case_champions) {
    if (own) exported.kernels.push_back(own->kernel.id);
  }
  if (extras.fallback && backend.archive().kernel(extras.fallback->id)) {
    exported.kernels.push_back(extras.fallback->id);
  }
  if (extras.torch && is_imported_module(problem)) {
    const std::string warning = training_mode_warning(problem);
    if (!warning.empty()) exported.best.conditions.warnings.push_back(warning);
  }
  if (const std::string warning = solution_warning(problem, request.format); !warning.empty()) {
    exported.best.conditions.warnings.push_back(warning);
  }
  if (!request.check) return caller.answer(exported);

  const auto conclude = [=, &backend](const Confirmation& outcome) mutable {
    if (backend.store().added(best.problem).record.context != added.record.context) {
      throw Error(best.problem + " was changed meanwhile. Try again");
    }
    record_check(backend, champion, extras, outcome);
    exported.best.withdrawals = backend.store().standings(best.problem)->withdrawals();
    for (const Withdrawal& each : exported.best.withdrawals) {
      if (outcome.judgement.verdict == Verdict::ok &&
          std::ranges::count(exported.kernels, each.kernel) > 0) {
        throw Error("meanwhile, " + withdrawal_text(each));
      }
    }
    exported.best.check = {confirmed_view(*added.problem, outcome),
                           expected_export_ms(*added.problem, champion, extras)};
    caller.answer(exported);
  };
  backend.scheduler.evaluators().start(
      problem, added.record.validation.environment, Priority::request,
      [added, files = exported.files, caller, conclude](Evaluator& evaluator) {
        return caller.attempt_off_loop([&]() -> Task {
          return std::bind_front(conclude, evaluator.check_export(*added.problem, files));
        });
      });
}

}  // namespace

void export_kernel(Backend& backend, const api::ExportRequest& request,
                   const CallerOf<api::Export>& caller) {
  if (request.format != "cmake" && request.format != "torch" &&
      !is_benchmark_format(request.format)) {
    throw Error(fmt::format(
        "an export's format is cmake, torch, sol-execbench, flashinfer-trace or gpu-mode, not '{}'",
        request.format));
  }
  if (backend.names_problem(request.problem)) {
    const Kernel champion = backend.find_kernel({best(backend, {request.problem}).id});
    return once_confirmed(backend, champion, caller, [&backend, request, caller] {
      export_confirmed(backend, request, best(backend, {request.problem}), caller);
    });
  }
  const Kernel kernel = backend.find_kernel(request.problem);
  once_confirmed(backend, kernel, caller, [&backend, request, caller, kernel] {
    const AddedProblem& added = backend.store().added(kernel.problem);
    export_confirmed(backend, request, champion_view(backend.archive(), added, kernel.id, {}),
                     caller);
  });
}

api::NoMembers exported(Backend& backend, const api::ExportedRequest& request) {
  if (!request.folder.starts_with('/')) throw Error("the folder's path must be absolute");
  std::map<Id, Kernel> kernels;
  for (const Id& id : request.kernels) kernels[id] = backend.find_kernel({id});
  const Evidence evidence{
      .purpose = Purpose::exported, .note = request.folder, .when = wall_time()};
  for (const auto& [id, kernel] : kernels) backend.scheduler.queue().record(kernel, evidence);
  return {};
}

}  // namespace kevo::requests
