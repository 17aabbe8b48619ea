#include "daemon/requests/views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json baselines_view(const std::vector<BaselineTime>& baselines) {
  Json views = Json::array();
  for (const auto& [name, time_ms, speedup, version] : baselines) {
    views.push_back({{"name", name}, {"time_ms", time_ms}});
    if (speedup.value == 0) continue;  // only a confirmation has one
    views.back().update(
        {{"speedup", speedup.value}, {"speedup_low", speedup.low}, {"speedup_high", speedup.high}});
  }
  return views;
}

Json case_figures_view(const CaseFigures& figures) {
  return {{"time_ms", figures.time_ms.value},     {"time_low_ms", figures.time_ms.low},
          {"time_high_ms", figures.time_ms.high}, {"speedup", figures.speedup.value},
          {"speedup_low", figures.speedup.low},   {"speedup_high", figures.speedup.high},
          {"baseline_ms", figures.baseline_ms}};
}

}  // namespace

void Caller::conclude(const std::function<Json()>& result) const {
  try {
    answer(result());
  } catch (const std::exception& error) {
    refuse(error.what());
  }
}

Json conditions_view(const Problem& problem, const Validation& validation) {
  return {{"problem", problem.name},
          {"target", problem.target},
          {"device", validation.environment.device},

          {"baseline_is_truth", problem.baseline_is_truth()},
          {"tolerance_factor", problem.tolerance_factor},
          {"warnings", validation.warnings}};
}

Json confirmation_view(const Confirmation& confirmation) {
  const Judgement& judgement = confirmation.judgement;
  Json view{{"time_ms", confirmation.time_ms.value},
            {"time_low_ms", confirmation.time_ms.low},
            {"time_high_ms", confirmation.time_ms.high},
            {"speedup", confirmation.speedup.value},
            {"speedup_low", confirmation.speedup.low},
            {"speedup_high", confirmation.speedup.high},
            {"worst_case_speedup", confirmation.worst_case_speedup},
            {"baseline", confirmation.baseline},
            {"baseline_ms", confirmation.baseline_ms},
            {"baselines", baselines_view(confirmation.baselines)},
            {"pairs", confirmation.pairs}};
  if (judgement.verdict != Verdict::ok) {
    for (Json& figure : view) figure = nullptr;
  }
  view.update({{"verdict", judgement.verdict},
               {"reason", judgement.reason},
               {"errors", judgement.errors},
               {"measurement", judgement.measurement},
               {"checks", confirmation.checks}});
  return view;
}

Json cases_view(const Problem& problem, const Confirmation& confirmation) {
  Json views = Json::array();
  if (confirmation.cases.size() != problem.cases.size()) return views;
  for (std::size_t i = 0; i < problem.cases.size(); ++i) {
    Json view = problem.cases[i];
    for (const Dim& dim : problem.dims) {
      if (!dim.is_dynamic()) view["dims"].erase(dim.name);
    }
    view.update(case_figures_view(confirmation.cases[i]));
    views.push_back(std::move(view));
  }
  return views;
}

Json kernel_view(const Archive& archive, const ProblemRecord& record, const Kernel& kernel) {
  const auto judgement = archive.standing(record.context, kernel.id);
  const auto confirmation = archive.confirmation(record.context, kernel.id);
  const auto champions = archive.champions(record.name, record.context, 1);
  const auto idea = kernel.idea.empty() ? std::nullopt : archive.idea(kernel.idea);
  const bool confirmed = confirmation && confirmation->judgement.verdict == Verdict::ok;

  Json view{{"id", kernel.id},
            {"problem", kernel.problem},
            {"verdict", judgement ? Json(judgement->verdict) : Json()},
            {"reason", judgement ? judgement->reason : ""},
            {"duplicate_of", or_null(judgement ? judgement->duplicate_of : "")},
            {"time_ms", nullptr},
            {"confirmed", confirmed},
            {"champion", !champions.empty() && champions[0].kernel == kernel.id},
            {"origin", kernel.origin},
            {"model", or_null(kernel.model)},
            {"knobs", kernel.candidate.knobs},
            {"idea", idea ? Json(idea->text) : Json()},
            {"idea_id", or_null(kernel.idea)},
            {"parents", kernel.parents},
            {"island", kernel.island},
            {"generation", kernel.generation},
            {"repairs", kernel.repairs},
            {"created", kernel.created}};
  if (confirmed) {
    view["time_ms"] = confirmation->time_ms.value;
  } else if (judgement && judgement->measurement) {
    view["time_ms"] = judgement->measurement->time_ms;
  }
  return view;
}

Json champion_view(const Archive& archive, const AddedProblem& added) {
  const ProblemRecord& record = added.record;
  const auto champions = archive.champions(record.name, record.context, 1);
  if (champions.empty()) return nullptr;
  const Id& id = champions[0].kernel;
  Json view = kernel_view(archive, record, archive.kernel(id).value());
  const Confirmation confirmation = archive.confirmation(record.context, id).value();
  view.update(confirmation_view(confirmation));
  view.update(conditions_view(*added.problem, record.validation));
  view["cases"] = cases_view(*added.problem, confirmation);
  view["crowned"] = champions[0].when;
  return view;
}

Json champion_view(Context& context, const AddedProblem& added) {
  Json view = champion_view(context.archive(), added);
  if (view.is_null()) return view;
  const std::vector<Id> own = context.journal().search().case_champions(added.record.name);
  for (std::size_t i = 0; i < view["cases"].size(); ++i) {
    Json& champion = view["cases"][i]["champion"];
    if (i >= own.size() || own[i].empty()) continue;
    const Confirmation theirs =
        context.archive().confirmation(added.record.context, own[i]).value();
    champion = case_figures_view(theirs.cases.at(i));
    champion["id"] = own[i];
  }
  return view;
}

Json problem_view(Context& context, const AddedProblem& added) {
  const ProblemRecord& record = added.record;
  const Counters counters = context.archive().counters(record.name);
  const auto queued = std::ranges::count_if(context.journal().pending(), [&](const auto& entry) {
    return entry.second.kernel.problem == record.name;
  });
  std::int64_t open = 0;
  std::int64_t parked = 0;
  for (const auto& [sequence, prompt] : context.journal().prompts()) {
    if (prompt.problem != record.name) continue;
    ++open;
    if (context.scheduler.models().parked(prompt)) ++parked;
  }

  Json view = conditions_view(*added.problem, record.validation);
  view.update({{"version", record.version},
               {"state", context.scheduler.state(record.name)},
               {"environment", record.validation.environment},
               {"memory_bytes", record.validation.memory_bytes},
               {"baseline", record.validation.baseline},
               {"baseline_ms", record.validation.baseline_ms},
               {"baselines", baselines_view(record.validation.baselines)},
               {"reference_ms", record.validation.reference_ms},
               {"seeds", record.seeds && context.config.search.seeds},
               {"best", champion_view(context, added)},
               {"gain_24h", day_gain_view(context.archive(), record)},
               {"kernels", counters.kernels},
               {"duplicates", counters.duplicates},
               {"verdicts", counters.verdicts},
               {"funnel", funnel_view(counters)},
               {"queued_kernels", queued},
               {"open_prompts", open},
               {"parked_prompts", parked},
               {"trouble", context.scheduler.trouble(record.name)}});
  return view;
}

Json funnel_view(const Counters& counters) {
  return {{"ideas", counters.ideas},
          {"code_replies", counters.code_replies},
          {"repair_replies", counters.repair_replies},
          {"compiled_first_try", counters.compiled_first_try},
          {"compiled_within_one_repair", counters.compiled_within_one_repair},
          {"verified_first_try", counters.verified_first_try},
          {"verified_within_one_repair", counters.verified_within_one_repair},
          {"champions", counters.champions}};
}

Json models_view(const ModelDesk& desk) {
  Json view = Json::array();
  const std::vector<ModelStatus> statuses = desk.status();
  for (std::size_t i = 0; i < statuses.size(); ++i) {
    const ModelStatus& model = statuses[i];
    view.push_back({{"name", model.name},
                    {"api", desk.models()[i].api},
                    {"available", model.available},
                    {"trouble", model.trouble},
                    {"calls", model.calls}});
  }
  return view;
}

}  // namespace kevo::requests
