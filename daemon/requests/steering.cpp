// The requests by which a user feeds and steers the search.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"
#include "evo/problem/used_files.hpp"
#include "util/text.hpp"

namespace kevo::requests {
namespace {

/// Does `change` to the named problems, or to all, whatever has become of their folders.
api::ProblemsChanged change_problems(Backend& backend, const api::ProblemRefs& problems,
                                     const std::string& news,
                                     const std::function<void(const std::string&)>& change) {
  ProblemNames names = problems.empty() ? backend.names({}) : ProblemNames();
  for (const api::ProblemRef& problem : problems)
    names.push_back(backend.named(problem).record.name);
  for (const std::string& name : names) {
    change(name);
    backend.scheduler.events().announce({.kind = EventKind::user, .problem = name, .text = news});
  }
  backend.scheduler.wake();
  return {names, std::string(name_of(backend.scheduler.mode()))};
}

/// Empty unless a new context has taken the champion's place away.
std::string champion_news(Backend& backend, const ProblemRecord& earlier) {
  const Id before = backend.archive().standings(earlier)->champion();
  const ProblemRecord& now = backend.store().added(earlier.name).record;
  if (now.context == earlier.context || before.empty()) return "";
  const Id champion = backend.archive().standings(now)->champion();
  if (champion == before) return "";
  return fmt::format(
      "{} has changed, so the champion {} no longer applies. {}",
      now.version != earlier.version ? "the problem" : "the device, driver or compiler",
      short_id(before),
      champion.empty() ? "The search judges the kernels again, the best first"
                       : "The earlier champion " + short_id(champion) + " is back");
}

using Notes = std::map<std::string, api::Lines>;  ///< By problem.

/// `then` gets what the user should know, which a `run` hears as events.
void add_problems(Backend& backend, std::vector<ProblemToAdd> problems, const Caller& caller,
                  const std::function<void(Notes&)>& then) {
  std::vector<ProblemRecord> earlier;
  for (const ProblemToAdd& each : problems) {
    const std::string& name = each.problem.name;
    earlier.push_back(backend.store().problems().contains(name) ? backend.store().added(name).record
                                                                : ProblemRecord{name});
  }
  const auto conclude = [&backend, earlier, then] {
    Notes notes;
    for (const ProblemRecord& record : earlier) {
      api::Lines& lines = notes[record.name] = load_shipped_champion(backend, record.name);
      std::ranges::copy(misnamed_files(*backend.store().added(record.name).problem),
                        std::back_inserter(lines));
      lines.push_back(champion_news(backend, record));
      std::erase(lines, "");
      for (const std::string& line : lines) {
        backend.scheduler.events().announce(
            {.kind = EventKind::note, .problem = record.name, .text = line});
      }
    }
    then(notes);
  };
  backend.scheduler.registrar().add(std::move(problems), [caller, conclude](const auto& failure) {
    failure ? caller.refuse(*failure) : caller.attempt(conclude);
  });
}

/// Adds a problem that is new or whose folder has changed; any other needs no device. `enter`
/// returns the new id.
void contribute(Backend& backend, const api::ProblemRef& problem,
                const CallerOf<api::Submitted>& caller,
                const std::function<Id(const std::string& name)>& enter) {
  const ProblemToAdd to_add = backend.resolve(problem);
  const std::string name = to_add.problem.name;
  const auto answer = [&scheduler = backend.scheduler, caller, enter, name](Notes notes) {
    caller.answer({enter(name), name, scheduler.state(name), !scheduler.models().choices().empty(),
                   notes[name]});
    scheduler.wake();
  };
  if (backend.store().problems().contains(name)) {
    const ProblemRecord& record = backend.added(api::ProblemRef{name}).record;
    if (!problem.files || record.version == to_add.problem.version) return answer({});
  }
  add_problems(backend, {to_add}, caller, answer);
}

}  // namespace

void require_text(const std::string& text, const char* what) {
  if (trim(text).empty()) throw Error(fmt::format("the {} is empty", what));
}

void add(Backend& backend, const api::AddRequest& request,
         const CallerOf<std::vector<api::ProblemStatus>>& caller) {
  std::vector<ProblemToAdd> problems;
  ProblemNames names;
  for (const api::ProblemRef& problem : request.problems) {
    problems.push_back(backend.resolve(problem));
    problems.back().seeds = request.seeds;
    const std::string& name = problems.back().problem.name;
    if (std::ranges::count(names, name) > 0) throw Error(name + " is named twice. Name it once");
    names.push_back(name);
  }
  if (names.empty()) throw Error("the request names no problem");
  caller.follow(names);
  add_problems(backend, std::move(problems), caller, [&backend, caller, names](Notes& notes) {
    std::vector<api::ProblemStatus> added;
    for (const std::string& name : names) {
      added.push_back(problem_status(backend, backend.store().added(name)));
      std::ranges::copy(notes[name], std::back_inserter(added.back().warnings));
    }
    caller.answer(added);
  });
}

api::ProblemsChanged pause(Backend& backend, const api::SomeProblems& request) {
  return change_problems(backend, request.problems, "paused", [&](const std::string& name) {
    backend.store().set(name, &ProblemRecord::paused, true);
  });
}

api::ProblemsChanged resume(Backend& backend, const api::SomeProblems& request) {
  return change_problems(backend, request.problems, "resumed",
                         [&](const std::string& name) { backend.scheduler.resume(name); });
}

api::ProblemsChanged remove(Backend& backend, const api::RemoveRequest& request) {
  if (request.problems.empty()) throw Error("the request names no problem");
  return change_problems(backend, request.problems, request.undo ? "brought back" : "removed",
                         [&](const std::string& name) {
                           backend.store().set(name, &ProblemRecord::removed, !request.undo);
                         });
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

}  // namespace kevo::requests
