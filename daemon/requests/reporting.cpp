// The requests behind `kevo report` and `kevo dataset`. Only what lives in memory is read on the
// loop's thread.
#include <algorithm>

#include "daemon/reporting/dataset.hpp"
#include "daemon/reporting/survey.hpp"
#include "daemon/requests/chores.hpp"
#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::requests {
namespace {

constexpr std::size_t max_reported_ancestors = 2000;
constexpr std::size_t max_idea_length = 4000;
constexpr std::size_t max_picks = 64;

void read_in_background(Context& context, const Caller& caller, std::function<Json()> read) {
  start_chore(context, caller, [caller, read = std::move(read)](const auto& /*stop*/) -> Task {
    return [caller, result = read()] { caller.answer(result); };
  });
}

/// Those that the request names, or else all.
std::vector<AddedProblem> problems_of(Context& context, const Json& request) {
  std::map<std::string, AddedProblem> named;
  for (const Json& problem : request.value("problems", Json::array())) {
    const AddedProblem& added = context.catalogue.added(problem);
    named[added.record.name] = added;
  }
  std::vector<AddedProblem> problems;
  for (const auto& [name, added] : named.empty() ? context.journal().problems() : named) {
    problems.push_back(added);
  }
  return problems;
}

findings::Grid grid_of(const IslandView& island) {
  findings::Grid grid{island.index, island.strategy, island.reseedings, island.row_labels,
                      island.column_labels};
  for (const Elite& elite : island.elites) {
    grid.cells.push_back({elite.row, elite.column, elite.kernel, elite.time_ms});
  }
  return grid;
}

findings::ProblemFindings present_state(Context& context, const AddedProblem& added) {
  const Problem& problem = *added.problem;
  findings::ProblemFindings found{.name = problem.name,
                                  .description = problem.description,
                                  .baseline_is_truth = problem.baseline_is_truth(),

                                  .cases = problem.cases,
                                  .validation = added.record.validation,
                                  .trouble = context.scheduler.trouble(problem.name)};
  for (const IslandView& island : context.journal().search().islands(problem.name)) {
    found.grids.push_back(grid_of(island));
  }
  for (const Id& kernel : context.journal().search().case_champions(problem.name)) {
    const std::size_t index = found.case_champions.size();
    const auto theirs = context.archive().confirmation(added.record.context, kernel);
    found.case_champions.push_back({kernel, theirs ? theirs->cases.at(index).speedup : Interval{}});
  }
  return found;
}

std::vector<std::string> general_trouble(Scheduler& scheduler) {
  std::vector<std::string> trouble;
  if (!scheduler.failure().empty()) trouble.push_back(scheduler.failure());
  for (const ModelStatus& model : scheduler.models().status()) {
    if (!model.trouble.empty()) trouble.push_back(model.name + ": " + model.trouble);
  }
  return trouble;
}

findings::Ancestor ancestor_of(const Json& step) {
  findings::Ancestor ancestor;
  read_member(step, "id", ancestor.kernel);
  read_member(step, "from", ancestor.from);
  read_member(step, "origin", ancestor.origin);
  read_member(step, "model", ancestor.model);
  read_member(step, "idea", ancestor.idea);
  read_member(step, "time_ms", ancestor.time_ms);
  read_member(step, "gain", ancestor.gain);
  ancestor.idea = shortened(ancestor.idea, max_idea_length);
  return ancestor;
}

std::vector<findings::Ancestor> lineage_of(const Archive& archive, const ProblemRecord& record,
                                           Id kernel) {
  std::vector<findings::Ancestor> lineage;
  while (!kernel.empty() && lineage.size() < max_reported_ancestors) {
    const Json page = lineage_view(archive, record, kernel);
    const Json& steps = page.at("steps");
    std::transform(steps.rbegin(), steps.rend(), std::back_inserter(lineage), ancestor_of);
    kernel = page.at("next");
  }
  std::ranges::reverse(lineage);
  return findings::abridge(archive, std::move(lineage));
}

Json completed(findings::Findings found, const Archive& archive,
               const std::vector<AddedProblem>& problems) {
  for (std::size_t i = 0; i < problems.size(); ++i) {
    const ProblemRecord& record = problems[i].record;
    findings::ProblemFindings& problem = found.problems[i];
    findings::survey(archive, record, found.since, problem, found.models);
    if (problem.champion) problem.lineage = lineage_of(archive, record, problem.champion->kernel);
  }
  findings::survey_interruptions(archive, found);
  return found;
}

void report(Context& context, const Json& request, const Caller& caller) {
  const std::vector<AddedProblem> problems = problems_of(context, request);
  findings::Findings found{.since = request.value("since", Timestamp{0}),
                           .until = wall_time(),
                           .trouble = general_trouble(context.scheduler)};
  Json best = Json::object();
  for (const AddedProblem& added : problems) {
    found.problems.push_back(present_state(context, added));
    best[added.record.name] = champion_view(context, added);
  }
  // Taken now, so that it agrees with all that was just read.
  const std::shared_ptr<const Archive> archive(new Archive(context.archive().snapshot()));
  read_in_background(context, caller, [found, best, problems, archive] {
    Json answer = completed(found, *archive, problems);
    answer["best"] = best;
    return answer;
  });
}

dataset::Selection selection_of(const Json& request) {
  dataset::Selection selection;
  read_member(request, "pairs", selection.pairs);
  read_member(request, "verdict", selection.verdict);
  read_member(request, "origin", selection.origin);
  read_member(request, "model", selection.model);
  read_member(request, "since", selection.since);
  read_member(request, "min_gain", selection.min_gain);
  return selection;
}

/// A pick travels as one string, which is far quicker to send than an object.
std::string text_of(const dataset::Pick& pick) {
  return pick.context + '/' + pick.kernel + '/' + pick.better;
}

dataset::Pick pick_from(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.size() != 3) throw Error("a pick must be as `dataset_picks` gave it");
  return {Id(parts[0]), Id(parts[1]), Id(parts[2])};
}

void dataset_picks(Context& context, const Json& request, const Caller& caller) {
  read_in_background(
      context, caller,
      [problems = problems_of(context, request), selection = selection_of(request),
       &archive = context.archive()] {
        Json by_problem = Json::object();
        for (const AddedProblem& added : problems) {
          for (const auto& pick : dataset::pick_rows(archive, added.record, selection)) {
            by_problem[added.record.name].push_back(text_of(pick));
          }
        }
        return by_problem;
      });
}

void dataset_rows(Context& context, const Json& request, const Caller& caller) {
  const std::string name = context.catalogue.added(request.at("problem")).record.name;
  if (request.at("picks").size() > max_picks) {
    throw Error("ask for at most " + std::to_string(max_picks) + " rows at a time");
  }
  std::vector<dataset::Pick> picks;
  for (const Json& pick : request.at("picks")) picks.push_back(pick_from(pick));
  read_in_background(context, caller, [name, picks, &archive = context.archive()] {
    return dataset::rows_for(archive, name, picks);
  });
}

}  // namespace

Handlers reporting_handlers() {
  return {{"report", report}, {"dataset_picks", dataset_picks}, {"dataset_rows", dataset_rows}};
}

}  // namespace kevo::requests
