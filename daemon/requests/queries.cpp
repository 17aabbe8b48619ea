// The requests that only read.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/requests/views.hpp"
#include "evo/vocabulary/json_codec.hpp"

namespace kevo::requests {
namespace {

/// Keeps any one request from holding up the loop; clients page.
constexpr std::size_t max_page = 200;

std::size_t page_size(const Json& request) {
  return std::min(request.value("limit", max_page), max_page);
}

Json kernel_in_full(Context& context, const Kernel& kernel) {
  const Archive& archive = context.archive();
  const AddedProblem& added = context.journal().added(kernel.problem);
  const auto judgement = archive.standing(added.record.context, kernel.id);
  const auto confirmation = archive.confirmation(added.record.context, kernel.id);

  Json view = kernel_view(archive, added.record, kernel);
  view.update(conditions_view(*added.problem, added.record.assessment));
  view.update({{"kind", "kernel"},
               {"source", kernel.candidate.source},
               {"prompt", kernel.prompt.empty() ? Json() : Json(kernel.prompt)},
               {"errors", judgement.value_or(Judgement{}).errors},
               {"measurement", judgement.value_or(Judgement{}).measurement},
               {"stage_ms", judgement.value_or(Judgement{}).stage_ms},
               {"confirmation", confirmation ? confirmation_view(*confirmation) : Json()}});
  return view;
}

Json island_view(const IslandView& island) {
  Json elites = Json::array();
  for (const Elite& elite : island.elites) {
    elites.push_back({{"id", elite.kernel},
                      {"time_ms", elite.time_ms},
                      {"cell", elite.cell},
                      {"row", elite.row},
                      {"column", elite.column}});
  }
  return {{"index", island.index},
          {"strategy", island.strategy},
          {"steps_without_gain", island.steps_without_gain},
          {"reseedings", island.reseedings},
          {"row_labels", island.row_labels},
          {"column_labels", island.column_labels},
          {"elites", elites}};
}

Json status(Context& context, const Json& /*request*/) {
  Json problems = Json::array();
  Counters total;
  for (const auto& [name, added] : context.journal().problems()) {
    problems.push_back(problem_view(context, added));
    total += context.archive().counters(name);
  }
  Json trouble = Json::array();
  if (!context.scheduler.failure().empty()) trouble.push_back(context.scheduler.failure());
  return {{"mode", context.scheduler.mode()},
          {"pid", getpid()},
          {"archive", context.folders.archive().string()},
          {"problems", problems},
          {"funnel", funnel_view(total)},
          {"verdicts", total.verdicts},
          {"models", models_view(context.scheduler.models())},
          {"spent_usd", context.scheduler.models().spent_usd()},
          {"budget_usd", context.config.budget.usd},
          {"trouble", trouble}};
}

Json best(Context& context, const Json& request) {
  const AddedProblem& added = context.catalogue.added(request.at("problem"));
  Json champion = champion_view(context.archive(), added);
  if (champion.is_null()) throw no_champion(added.record.name);
  return champion;
}

Json list(Context& context, const Json& request) {
  const Archive& archive = context.archive();
  const ProblemRecord& record = context.catalogue.added(request.at("problem")).record;
  const std::string after = request.value("after", "");
  const Page page =
      request.value("fastest", false)
          ? archive.fastest_kernels(record.name, record.context, page_size(request), after)
          : archive.newest_kernels(record.name, page_size(request), after);
  Json items = Json::array();
  for (const Id& id : page.ids) {
    items.push_back(kernel_view(archive, record, archive.kernel(id).value()));
  }
  return {{"items", items}, {"next", page.next}};
}

Json show(Context& context, const Json& request) {
  constexpr std::size_t matches_named = 3;
  const Archive& archive = context.archive();
  const auto typed = request.at("id").get<std::string>();
  std::vector<Id> matches;
  for (const RecordKind kind : {RecordKind::kernel, RecordKind::idea, RecordKind::prompt}) {
    std::ranges::copy(archive.ids_starting_with(kind, typed, matches_named),
                      std::back_inserter(matches));
  }
  const Id id = only_match(typed, matches, "kernel, idea or prompt",
                           "`kevo list PROBLEM` and `kevo ideas PROBLEM` give ids");

  if (const auto kernel = archive.kernel(id)) return kernel_in_full(context, *kernel);
  if (const auto idea = archive.idea(id)) {
    Json view = *idea;
    view["kind"] = "idea";
    return view;
  }
  const Prompt prompt = archive.prompt(id).value();
  return {{"id", id},
          {"kind", "prompt"},
          {"problem", prompt.problem},
          {"model", prompt.model},
          {"prompt", prompt.text()},
          {"reply", archive.reply(id)}};
}

Json ideas(Context& context, const Json& request) {
  const std::string& name = context.catalogue.added(request.at("problem")).record.name;
  const Page page =
      context.archive().best_ideas(name, page_size(request), request.value("after", ""));
  Json items = Json::array();
  for (const Id& id : page.ids) items.push_back(context.archive().idea(id).value());
  return {{"items", items}, {"next", page.next}};
}

Json islands(Context& context, const Json& request) {
  const std::string& name = context.catalogue.added(request.at("problem")).record.name;
  Json views = Json::array();
  for (const IslandView& island : context.journal().search().islands(name)) {
    views.push_back(island_view(island));
  }
  return views;
}

}  // namespace

Handlers query_handlers() {
  return {{"status", at_once<status>}, {"best", at_once<best>},   {"list", at_once<list>},
          {"show", at_once<show>},     {"ideas", at_once<ideas>}, {"islands", at_once<islands>}};
}

}  // namespace kevo::requests
