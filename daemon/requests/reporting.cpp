// The requests behind `kevo report` and `kevo dataset`. Only what lives in memory is read on the
// loop's thread.
#include <algorithm>

#include "daemon/reporting/dataset.hpp"
#include "daemon/reporting/report_builder.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

constexpr std::size_t max_reported_ancestors = 2000;
constexpr std::size_t max_picks = 64;

api::ProblemReport present_state(Backend& backend, const AddedProblem& added,
                                 const std::optional<api::Champion>& best) {
  const Problem& problem = *added.problem;
  api::ProblemReport report{.name = problem.name,
                            .description = problem.description,
                            .baseline_is_truth = problem.baseline_is_truth(),
                            .cases = problem.cases,
                            .validation = added.record.validation,
                            .trouble = backend.scheduler.trouble(problem.name)};
  for (const api::Island& island : islands(backend, {{problem.name}})) {
    report.grids.push_back({island.index, island.strategy, island.reseedings, island.row_labels,
                            island.column_labels});
    for (const api::Elite& elite : island.elites) {
      report.grids.back().cells.push_back({elite.row, elite.column, elite.id, elite.time_ms});
    }
  }
  if (!best) return report;
  report.advice = best->advice;
  report.why = best->why;
  report.pinned = best->pinned;
  report.outdated = best->outdated;
  report.passed = best->passed;
  for (const api::CaseTiming& timed : best->confirmation.cases) {
    const api::CaseBest own = timed.champion.value_or(api::CaseBest{});
    report.case_champions.push_back({own.id, own.speedup});
  }
  return report;
}

std::vector<api::LineageStep> long_lineage(const Archive& archive, const ProblemRecord& record,
                                           const Id& kernel) {
  std::vector<api::LineageStep> steps;
  for (Id next = kernel; !next.empty() && steps.size() < max_reported_ancestors;) {
    const api::Lineage page = lineage_of(archive, record, next);
    steps.insert(steps.begin(), page.steps.begin(), page.steps.end());
    next = page.next;
  }
  return steps;
}

}  // namespace

void report(Backend& backend, const api::ReportRequest& request,
            const CallerOf<api::Report>& caller) {
  const std::vector<AddedProblem> problems = backend.added(request.problems);
  const api::Summary now = summary_of(backend, {});
  api::Report report{.since = request.since,
                     .until = wall_time(),
                     .spent_usd = now.spent_usd,
                     .trouble = now.trouble};
  for (const api::Model& model : now.models) {
    if (!model.trouble.empty()) report.trouble.push_back(model.name + ": " + model.trouble);
  }
  for (const AddedProblem& added : problems) {
    const auto& best = report.best[added.record.name] = champion_of(backend, added);
    report.problems.push_back(present_state(backend, added, best));
  }
  // Taken now, so that it agrees with all that was just read.
  const std::shared_ptr<const Archive> archive(new Archive(backend.archive().snapshot()));
  backend.in_background(caller, [caller, report, problems, archive](const auto&) mutable {
    for (std::size_t i = 0; i < problems.size(); ++i) {
      const ProblemRecord& record = problems[i].record;
      api::ProblemReport& problem = report.problems[i];
      reporting::add_search(*archive, record, report.since, problem, report.models);
      if (!problem.champion) continue;
      problem.lineage =
          reporting::abridged(*archive, long_lineage(*archive, record, problem.champion->kernel));
    }
    reporting::add_outages(*archive, report);
    return caller.answering(report);
  });
}

void dataset_picks(Backend& backend, const api::DatasetRequest& request,
                   const CallerOf<api::DatasetPicks>& caller) {
  backend.in_background(caller, [&archive = backend.archive(), caller, request,
                                 problems = backend.added(request.problems)](const auto&) {
    api::DatasetPicks picks;
    for (const AddedProblem& added : problems) {
      picks[added.record.name] = dataset::pick_rows(archive, added.record, request);
    }
    return caller.answering(std::move(picks));
  });
}

void dataset_rows(Backend& backend, const api::DatasetRowsRequest& request,
                  const CallerOf<Json>& caller) {
  const std::string name = backend.added(request.problem).record.name;
  if (request.picks.size() > max_picks) {
    throw Error("ask for at most " + std::to_string(max_picks) + " rows at a time");
  }
  backend.in_background(caller, [&archive = backend.archive(), caller, name, request](const auto&) {
    return caller.answering(dataset::rows_for(archive, name, request.picks));
  });
}

}  // namespace kevo::requests
