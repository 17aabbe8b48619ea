// The requests by which a user or an outside model feeds and steers the search.
#include <fmt/format.h>

#include "daemon/protocol/format.hpp"
#include "daemon/requests/bundles.hpp"
#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::requests {
namespace {

/// With none named, all.
ProblemNames named_problems(Context& context, const Json& request) {
  ProblemNames names;
  for (const Json& problem : request.value("problems", Json::array())) {
    names.push_back(context.catalogue.added(problem).record.name);
  }
  if (!names.empty()) return names;
  for (const auto& [name, added] : context.journal().problems()) names.push_back(name);
  return names;
}

std::string text_member(const Json& request, const char* name) {
  auto text = request.at(name).get<std::string>();
  if (trim(text).empty()) throw Error(fmt::format("the {} is empty", name));
  return text;
}

/// Returns the notes, which a `run` hears as events.
std::vector<std::string> start_from_bundle(Context& context, const Caller& caller,
                                           const std::string& name) {
  std::vector<std::string> notes = load_shipped_champion(context, name);
  for (const std::string& note : notes) {
    caller.notify({{"kind", "note"}, {"problem", name}, {"kernel", ""}, {"text", note}});
  }
  return notes;
}

/// Adds the problem if it is new. One that is there needs no device, and keeps its version.
void with_problem(Context& context, const Json& problem, const Caller& caller,
                  const std::function<Json(const std::string& name)>& action) {
  const Application application = context.catalogue.find(problem);
  const std::string name = application.problem.name;
  const auto act = [&context, caller, action, name](const std::optional<std::string>& failure) {
    if (failure) return caller.refuse(*failure);
    caller.conclude([&] { return action(name); });
    context.scheduler.wake();
  };
  if (context.journal().problems().contains(name)) return act(std::nullopt);
  context.scheduler.intake().add({application}, [&context, caller, act, name](auto failure) {
    try {
      if (!failure) start_from_bundle(context, caller, name);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    act(failure);
  });
}

}  // namespace

Json pause(Context& context, const Json& request) {
  const ProblemNames names = named_problems(context, request);
  for (const std::string& name : names) context.journal().set_paused(name, true);
  return {{"problems", names}};
}

Json resume(Context& context, const Json& request) {
  const ProblemNames names = named_problems(context, request);
  for (const std::string& name : names) context.scheduler.resume(name);
  return {{"problems", names}, {"mode", context.scheduler.mode()}};
}

Json ask(Context& context, const Json& request) {
  const ProblemNames names = named_problems(context, request);
  context.scheduler.models().process_replies();
  Json prompts = Json::array();
  for (const auto& [sequence, open] : context.journal().prompts()) {
    if (!context.scheduler.models().parked(open) || std::ranges::count(names, open.problem) == 0) {
      continue;
    }
    prompts.push_back({{"id", open.id},
                       {"kind", open.kind},
                       {"problem", open.problem},
                       {"model", open.model},
                       {"prompt", context.archive().prompt(open.id).value().text()}});
  }
  return prompts;
}

Json tell(Context& context, const Json& request) {
  const auto typed = request.at("id").get<std::string>();
  const Id id = only_match(typed, context.archive().ids_starting_with(RecordKind::prompt, typed, 3),
                           "prompt", "`kevo ask` lists the open ones");
  const auto& prompts = context.journal().prompts();
  const auto found = std::ranges::find(
      prompts, id, [](const auto& entry) -> const Id& { return entry.second.id; });
  if (found == prompts.end() || context.archive().reply(id)) {
    throw Error(fmt::format("the prompt {} already has a reply. `kevo ask` lists the open ones",
                            short_id(id)));
  }
  const OpenPrompt prompt = found->second;
  if (!context.scheduler.models().parked(prompt)) {
    throw Error(fmt::format("the prompt {} is for the model {}. `kevo ask` lists those for you",
                            short_id(id), prompt.model));
  }

  const Step step = context.scheduler.models().tell(prompt, text_member(request, "reply"));
  context.scheduler.wake();
  Json result{{"id", id}, {"kernels", Json::array()}, {"prompts", Json::array()}};
  for (const Kernel& kernel : step.kernels) result["kernels"].push_back(kernel.id);
  for (const Prompt& next : step.prompts) {
    result["prompts"].push_back({{"id", next.id}, {"kind", next.kind}});
  }
  return result;
}

void add(Context& context, const Json& request, const Caller& caller) {
  std::vector<Application> applications;
  ProblemNames names;
  for (const Json& problem : request.at("problems")) {
    applications.push_back(context.catalogue.find(problem));
    if (!request.value("seeds", Json()).is_null()) {
      applications.back().seeds = request["seeds"].get<bool>();
    }
    const std::string& name = applications.back().problem.name;
    if (std::ranges::count(names, name) > 0) throw Error(name + " is named twice. Name it once");
    names.push_back(name);
  }
  if (names.empty()) throw Error("the request names no problem");
  caller.follow(names);
  context.scheduler.intake().add(
      std::move(applications), [&context, caller, names](const auto& failure) {
        if (failure) return caller.refuse(*failure);
        caller.conclude([&] {
          Json views = Json::array();
          for (const std::string& name : names) {
            const std::vector<std::string> notes = start_from_bundle(context, caller, name);
            views.push_back(problem_view(context, context.journal().added(name)));
            for (const std::string& note : notes) views.back()["warnings"].push_back(note);
          }
          return views;
        });
      });
}

void submit(Context& context, const Json& request, const Caller& caller) {
  const std::string source = text_member(request, "source");
  const std::string idea = request.value("idea", "");
  with_problem(context, request.at("problem"), caller, [&context, source, idea](const auto& name) {
    const Id id = context.journal().submit(name, source, idea);
    return Json{{"id", id}, {"problem", name}, {"state", context.scheduler.state(name)}};
  });
}

void suggest(Context& context, const Json& request, const Caller& caller) {
  const std::string idea = text_member(request, "idea");
  with_problem(context, request.at("problem"), caller, [&context, idea](const auto& name) {
    const ModelChoices models = context.scheduler.models().choices();
    const Id id = context.journal().suggest(name, idea, models);
    return Json{{"id", id}, {"problem", name}, {"has_model", !models.empty()}};
  });
}

}  // namespace kevo::requests
