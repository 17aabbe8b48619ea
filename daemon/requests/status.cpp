#include <unistd.h>

#include <algorithm>

#include "daemon/requests/queries.hpp"
#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

Json workers_view(const Scheduler& scheduler) {
  Json view = Json::array();
  for (const WorkerStatus& worker : scheduler.workers()) {
    view.push_back({{"name", worker.name},
                    {"target", worker.target},
                    {"device", worker.device},
                    {"state", worker.state},
                    {"detail", worker.detail},
                    {"evaluations", worker.evaluations}});
  }
  return view;
}

Json events_view(const Scheduler& scheduler, const ProblemNames& names) {
  Json view = Json::array();
  for (const Event& event : scheduler.recent_events()) {
    if (!names.empty() && !event.problem.empty() && std::ranges::count(names, event.problem) == 0)
      continue;
    view.push_back({{"when", event.when},
                    {"kind", event.kind},
                    {"problem", event.problem},
                    {"kernel", event.kernel},
                    {"text", event.text}});
  }
  return view;
}

}  // namespace

Json status(Context& context, const Json& request) {
  const bool live = request.value("live", false);
  ProblemNames names;
  for (const Json& problem : request.value("problems", Json::array())) {
    names.push_back(context.catalogue.added(problem).record.name);
  }
  Json problems = Json::array();
  Counters total;
  for (const auto& [name, added] : context.journal().problems()) {
    if (!names.empty() && std::ranges::count(names, name) == 0) continue;
    problems.push_back(problem_view(context, added));
    if (live) problems.back()["trend"] = trend_view(context.archive(), added.record);
    total += context.archive().counters(name);
  }
  Json trouble = Json::array();
  if (!context.scheduler.failure().empty()) trouble.push_back(context.scheduler.failure());
  Json view{{"mode", context.scheduler.mode()},
            {"pid", getpid()},
            {"archive", context.folders.archive().string()},
            {"problems", problems},
            {"funnel", funnel_view(total)},
            {"verdicts", total.verdicts},
            {"workers", workers_view(context.scheduler)},
            {"models", models_view(context.scheduler.models())},
            {"spent_usd", context.scheduler.models().spent_usd()},
            {"budget_usd", context.scheduler.models().budget().usd},
            {"trouble", trouble}};
  if (live) view["events"] = events_view(context.scheduler, names);
  return view;
}

}  // namespace kevo::requests
