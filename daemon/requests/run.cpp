// `kevo run`: add, search until the time is up or nothing is left, and sum up.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/config/known_models.hpp"
#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

constexpr double max_seconds = 10 * 365 * 86'400.0;

/// The models and the budget that the run asks for.
Config config_for(Context& context, const Json& request) {
  Config config = context.config;
  if (request.contains("budget_usd")) {
    const double cap = context.scheduler.models().spent_usd() + request["budget_usd"].get<double>();
    config.budget.usd = std::min(cap, config.budget.usd.value_or(cap));
  }
  if (request.contains("model")) {
    const auto name = request["model"].get<std::string>();
    std::erase_if(config.models, [&](const ModelSettings& model) { return model.name != name; });
    std::optional<Price> price;
    if (request.contains("price")) price = parse_price(request["price"].get<std::string>());
    if (config.models.empty()) {
      const auto catalogue = context.folders.data() / "models.toml";
      config.models.push_back(model_by_name(name, price, config.budget, catalogue));
    }
    if (price) config.models[0].usd_per_mtok = price;
    config.models[0].roles = ModelSettings{}.roles;
  }
  return config;
}

/// All runs share one set of models, so only a run that has kevod to itself may choose it.
void connect_models(Context& context, const Json& request) {
  Scheduler& scheduler = context.scheduler;
  if (scheduler.mode() == Mode::on_demand && scheduler.runs().empty()) {
    const Config config = config_for(context, request);
    scheduler.models().connect(config.models, config.budget);
  } else if (request.contains("model") || request.contains("budget_usd")) {
    throw Error(fmt::format(
        "--model and --budget cannot change the search that kevod is already running. Edit {} and "
        "reload it, leave them out, or end that search with `kevo stop`",
        context.folders.config_file().string()));
  }
}

Json summary(Context& context, const ProblemNames& names) {
  Json problems = Json::array();
  for (const std::string& name : names) {
    problems.push_back(problem_view(context, context.journal().added(name)));
  }
  return {{"problems", problems},
          {"models", models_view(context.scheduler.models())},
          {"spent_usd", context.scheduler.models().spent_usd()},
          {"mode", context.scheduler.mode()}};
}

void begin(Context& context, const Json& request, const Caller& caller, const Json& added) {
  Run run{.until_idle = request.value("until_idle", false)};
  for (const Json& problem : added) run.problems.push_back(problem.at("problem"));
  if (request.contains("seconds")) {
    const std::chrono::duration<double> length(
        std::clamp(request["seconds"].get<double>(), 0.0, max_seconds));
    run.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(length);
  }
  run.on_end = [&context, caller, names = run.problems] {
    try {
      // The answer waits for the hook, which an on-demand kevod would otherwise take with it.
      const Json result = summary(context, names);
      context.hook.fire("run_ended", result, [caller, result] { caller.answer(result); });
    } catch (const std::exception& error) {
      caller.refuse(error.what());
    }
  };

  connect_models(context, request);  // again, since another run may have begun meanwhile
  Json started = summary(context, run.problems);
  started["kind"] = "started";
  context.scheduler.start_run(caller.client, std::move(run));
  caller.notify(started);
}

}  // namespace

void run(Context& context, const Json& request, const Caller& caller) {
  if (context.scheduler.runs().contains(caller.client)) {
    throw Error("this connection already has a run. Open another");
  }
  connect_models(context, request);  // a model that cannot be used must stop it before it adds

  Caller adding = caller;
  adding.answer = [&context, request, caller](const Json& added) {
    if (caller.connected()) begin(context, request, caller, added);
  };
  add(context, request, adding);
}

Json progress_event(Context& context, const Run& run) {
  std::int64_t judged = 0;
  bool idle = true;
  for (const std::string& name : run.problems) {
    idle = idle && context.scheduler.idle(name);
    const Counters counters = context.archive().counters(name);
    for (const auto& [verdict, count] : counters.verdicts) judged += count;
  }
  const auto count_of_run = [&](const auto& entries, auto problem_of) {
    return std::ranges::count_if(entries, [&](const auto& entry) {
      return std::ranges::count(run.problems, problem_of(entry.second)) > 0;
    });
  };
  Json event{{"kind", "progress"},
             {"judged", judged},
             {"idle", idle},
             {"finishing", run.finishing},
             {"spent_usd", context.scheduler.models().spent_usd()},
             {"budget_usd", context.scheduler.models().budget().usd},
             {"queued", count_of_run(context.journal().pending(),
                                     [](const auto& one) { return one.kernel.problem; })},
             {"open_prompts", count_of_run(context.journal().prompts(),
                                           [](const auto& one) { return one.problem; })},
             {"seconds_left", nullptr}};
  if (run.deadline) {
    const std::chrono::duration<double> left = *run.deadline - Clock::now();
    event["seconds_left"] = std::max(left.count(), 0.0);
  }
  return event;
}

}  // namespace kevo::requests
