#include "daemon/requests/queries.hpp"

#include <fmt/format.h>

#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

/// How the kernel fared on other devices, drivers and versions of its problem.
Json elsewhere_view(const Archive& archive, const ProblemRecord& present, const Kernel& kernel) {
  Json views = Json::array();
  for (const ProblemRecord& record : archive.contexts(present.name)) {
    if (record.context == present.context) continue;
    const Json row = kernel_view(archive, record, kernel);
    if (row["verdict"].is_null()) continue;
    views.push_back({{"device", record.validation.environment.device},
                     {"version", record.version},
                     {"verdict", row["verdict"]},
                     {"time_ms", row["time_ms"]}});
  }
  return views;
}

Json kernel_in_full(Context& context, const Kernel& kernel) {
  const Archive& archive = context.archive();
  const AddedProblem& added = context.journal().added(kernel.problem);
  const auto judgement = archive.standing(added.record.context, kernel.id);
  const auto confirmation = archive.confirmation(added.record.context, kernel.id);
  const auto prompt = kernel.prompt.empty() ? std::nullopt : archive.prompt(kernel.prompt);

  Json view = kernel_view(archive, added.record, kernel);
  view.update(conditions_view(*added.problem, added.record.validation));
  view.update({{"kind", "kernel"},
               {"source", kernel.candidate.source},
               {"prompt", kernel.prompt.empty() ? Json() : Json(kernel.prompt)},
               {"prompt_text", prompt ? Json(prompt->text()) : Json()},
               {"reply", prompt ? Json(archive.reply(prompt->id)) : Json()},
               {"elsewhere", elsewhere_view(archive, added.record, kernel)},
               {"errors", judgement.value_or(Judgement{}).errors},
               {"measurement", judgement.value_or(Judgement{}).measurement},
               {"stage_ms", judgement.value_or(Judgement{}).stage_ms},
               {"confirmation", confirmation ? confirmation_view(*confirmation) : Json()}});
  if (confirmation) view["confirmation"]["cases"] = cases_view(*added.problem, *confirmation);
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

Json best(Context& context, const Json& request) {
  const AddedProblem& added = context.catalogue.added(request.at("problem"));
  Json champion = champion_view(context, added);
  if (champion.is_null()) throw no_champion(added.record.name);
  return champion;
}

Json record_in_full(Context& context, const Id& id) {
  const Archive& archive = context.archive();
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

Json show(Context& context, const Json& request) {
  const Id id = find_id(context, request.at("id"));
  Json view = record_in_full(context, id);
  view["loaded_from"] = context.archive().loaded_from(id);
  return view;
}

Json lineage(Context& context, const Json& request) {
  const Id id = find_id(context, request.at("id"));
  const auto kernel = context.archive().kernel(id);
  if (!kernel)
    throw Error(fmt::format("{0} is not a kernel. `kevo show {0}` tells what it is", id));
  return lineage_view(context.archive(), context.journal().added(kernel->problem).record, id);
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
  return {{"status", at_once<status>},   {"best", at_once<best>},
          {"list", at_once<list>},       {"show", at_once<show>},
          {"ideas", at_once<ideas>},     {"islands", at_once<islands>},
          {"lineage", at_once<lineage>}, {"search", at_once<search_text>}};
}

}  // namespace kevo::requests
