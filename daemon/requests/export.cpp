#include "gpu/contract/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "gpu/contract/export/model_new.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

constexpr std::size_t max_ancestors = 1000;
constexpr std::size_t ids_named = 6;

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
  const auto confirmation = archive.confirmation(record.context, id);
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
Kernel fallback_kernel(const Archive& archive, const AddedProblem& added,
                       const std::string& typed) {
  if (typed == "reference") return reference_kernel(*added.problem);
  const std::string& name = added.record.name;
  const std::string cure = fmt::format(
      "--fallback takes `reference`, or a kernel that `kevo list {}` shows as confirmed", name);
  const Id id = only_match(typed, archive.ids_starting_with(RecordKind::kernel, typed, ids_named),
                           "kernel", cure);
  const std::optional<Champion> found = confirmed(archive, added.record, id);
  if (!found) throw Error(fmt::format("{} is not a confirmed kernel of {}. {}", id, name, cure));
  if (const std::string why = why_not_portable(*found); !why.empty()) {
    throw Error(fmt::format("{} is not portable: {}. {}", id, why, cure));
  }
  return found->kernel;
}

ExportExtras extras_for(Context& context, const AddedProblem& added, const Json& request) {
  const std::string format = request.value("format", "cmake");
  if (format != "cmake" && format != "torch") {
    throw Error(fmt::format("an export's format is cmake or torch, not '{}'", format));
  }
  ExportExtras extras{.torch = format == "torch"};
  for (const Id& id : context.journal().search().case_champions(added.record.name)) {
    extras.case_champions.push_back(confirmed(context.archive(), added.record, id));
  }
  if (request.contains("fallback")) {
    extras.fallback = fallback_kernel(context.archive(), added, request.at("fallback"));
  }
  return extras;
}

/// Judges the very files of `answer`, and adds the outcome to it.
void answer_after_check(Context& context, const AddedProblem& added, Json answer, double archive_ms,
                        const Caller& caller) {
  context.scheduler.judges().start(
      *added.problem, added.record.validation.environment, Work::request,
      [problem = added.problem, answer = std::move(answer), archive_ms,
       caller](Evaluator& evaluator) mutable -> Task {
        Json& check = answer["best"]["check"];
        check = confirmation_view(evaluator.check_export(*problem, answer["files"].get<Files>()));
        check["archive_ms"] = archive_ms;
        return [caller, answer] { caller.answer(answer); };
      });
}

void export_champion(Context& context, const Json& request, const Caller& caller) {
  const AddedProblem& added = context.catalogue.added(request.at("problem"));
  const Problem& problem = *added.problem;
  const Json view = champion_view(context, added);
  if (view.is_null()) throw no_champion(problem.name);

  const Champion champion = confirmed(context.archive(), added.record, view.at("id")).value();
  const ExportExtras extras = extras_for(context, added, request);
  Json answer{{"best", view}, {"files", export_files(problem, champion, extras)}};
  if (extras.torch && is_imported_module(problem)) {
    const std::string warning = training_mode_warning(problem);
    if (!warning.empty()) answer["best"]["warnings"].push_back(warning);
  }
  if (!request.value("check", false)) return caller.answer(answer);
  answer_after_check(context, added, answer, expected_export_ms(problem, champion, extras), caller);
}

}  // namespace

Handlers export_handlers() {
  return {{"export", export_champion}};
}

}  // namespace kevo::requests
