// The requests by which a user or an outside model feeds and steers the search.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/codec.hpp"
#include "daemon/protocol/format.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"
#include "util/text.hpp"

namespace kevo::requests {
namespace {

api::ProblemsChanged problems_named(Backend& backend, const api::SomeProblems& request) {
  api::ProblemsChanged named{.mode = std::string(name_of(backend.scheduler.mode()))};
  for (const auto& added : backend.added(request.problems))
    named.problems.push_back(added.record.name);
  return named;
}

void require_text(const std::string& text, const char* what) {
  if (trim(text).empty()) throw Error(fmt::format("the {} is empty", what));
}

api::PromptDetails prompt_details(const Prompt& prompt) {
  return {prompt.id, std::string(name_of(prompt.kind)), prompt.problem, prompt.model,
          prompt.text()};
}

/// Returns the notes, which a `run` hears as events.
api::Lines start_from_bundle(Backend& backend, const Caller& caller, const std::string& name) {
  api::Lines notes = load_shipped_champion(backend, name);
  for (const std::string& note : notes) {
    caller.notify(api::Event{.kind = "note", .problem = name, .text = note, .when = wall_time()});
  }
  return notes;
}

/// Adds the problem if it is new; one that is there needs no device. `enter` returns the new id.
void contribute(Backend& backend, const api::ProblemRef& problem,
                const CallerOf<api::Submitted>& caller,
                const std::function<Id(const std::string& name)>& enter) {
  const ProblemToAdd to_add = backend.resolve(problem);
  const std::string name = to_add.problem.name;
  const auto answer = [&scheduler = backend.scheduler, caller, enter, name] {
    caller.answer(
        {enter(name), name, scheduler.state(name), !scheduler.models().choices().empty()});
    scheduler.wake();
  };
  if (backend.store().problems().contains(name)) return answer();
  backend.scheduler.registrar().add({to_add}, [&backend, caller, answer, name](auto failure) {
    if (failure) return caller.refuse(*failure);
    caller.attempt([&] {
      start_from_bundle(backend, caller, name);
      answer();
    });
  });
}

}  // namespace

void add(Backend& backend, const api::AddRequest& request,
         const CallerOf<std::vector<api::ProblemStatus>>& caller) {
  std::vector<ProblemToAdd> problems_to_add;
  ProblemNames names;
  for (const api::ProblemRef& problem : request.problems) {
    problems_to_add.push_back(backend.resolve(problem));
    problems_to_add.back().seeds = request.seeds;
    const std::string& name = problems_to_add.back().problem.name;
    if (std::ranges::count(names, name) > 0) throw Error(name + " is named twice. Name it once");
    names.push_back(name);
  }
  if (names.empty()) throw Error("the request names no problem");
  caller.follow(names);
  const auto answer = [&backend, caller, names] {
    std::vector<api::ProblemStatus> added;
    for (const std::string& name : names) {
      const api::Lines notes = start_from_bundle(backend, caller, name);
      added.push_back(problem_status(backend, backend.store().added(name)));
      std::ranges::copy(notes, std::back_inserter(added.back().warnings));
    }
    caller.answer(added);
  };
  backend.scheduler.registrar().add(std::move(problems_to_add),
                                    [caller, answer](const auto& failure) {
                                      failure ? caller.refuse(*failure) : caller.attempt(answer);
                                    });
}

api::ProblemsChanged pause(Backend& backend, const api::SomeProblems& request) {
  api::ProblemsChanged named = problems_named(backend, request);
  for (const std::string& name : named.problems)
    backend.store().set(name, &ProblemRecord::paused, true);
  return named;
}

api::ProblemsChanged resume(Backend& backend, const api::SomeProblems& request) {
  api::ProblemsChanged named = problems_named(backend, request);
  for (const std::string& name : named.problems) backend.scheduler.resume(name);
  return named;
}

void submit(Backend& backend, const api::Submission& request,
            const CallerOf<api::Submitted>& caller) {
  require_text(request.source, "source");
  contribute(backend, request.problem, caller, [&backend, request](const std::string& name) {
    return backend.store().submit(name, request.source, request.idea);
  });
}

void suggest(Backend& backend, const api::Submission& request,
             const CallerOf<api::Submitted>& caller) {
  require_text(request.idea, "idea");
  contribute(backend, request.problem, caller, [&backend, request](const std::string& name) {
    return backend.store().suggest(name, request.idea, backend.scheduler.models().choices());
  });
}

std::vector<api::PromptDetails> ask(Backend& backend, const api::SomeProblems& request) {
  const ProblemNames names = problems_named(backend, request).problems;
  backend.scheduler.models().process_replies();
  std::vector<api::PromptDetails> prompts;
  for (const auto& [sequence, open] : backend.store().prompts()) {
    if (backend.scheduler.models().parked(open) && std::ranges::count(names, open.problem) > 0) {
      prompts.push_back(prompt_details(backend.archive().prompt(open.id).value()));
      prompts.back().model = open.model;
    }
  }
  return prompts;
}

api::Told tell(Backend& backend, const api::TellRequest& request) {
  const Id id = backend.find_id(request.id, {RecordKind::prompt}, "`kevo ask` lists the open ones");
  const auto& prompts = backend.store().prompts();
  const auto found = std::ranges::find(
      prompts, id, [](const auto& entry) -> const Id& { return entry.second.id; });
  if (found == prompts.end() || backend.archive().reply(id)) {
    throw Error(fmt::format("the prompt {} already has a reply. `kevo ask` lists the open ones",
                            short_id(id)));
  }
  const OpenPrompt prompt = found->second;
  if (!backend.scheduler.models().parked(prompt)) {
    throw Error(fmt::format("the prompt {} is for the model {}. `kevo ask` lists those for you",
                            short_id(id), prompt.model));
  }
  require_text(request.reply, "reply");

  const Step step = backend.scheduler.models().tell(prompt, request.reply);
  backend.scheduler.wake();
  api::Told told{id};
  for (const Job& job : step.jobs) told.kernels.push_back(job.kernel.id);
  for (const Prompt& next : step.prompts) told.prompts.push_back(prompt_details(next));
  return told;
}

}  // namespace kevo::requests
