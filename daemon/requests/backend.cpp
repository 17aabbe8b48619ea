#include "daemon/requests/backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/protocol/format.hpp"
#include "evo/problem/header_folders.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/problem/problem_version.hpp"
#include "util/nearest_name.hpp"

namespace kevo::requests {
namespace {

Error unknown_problem(const std::string& name, const std::set<std::string>& known) {
  const auto nearest = nearest_name(name, {known.begin(), known.end()});
  return Error{fmt::format("there is no problem called '{}'. {}", headline(name, 100),
                           nearest ? "Did you mean " + *nearest + '?'
                                   : fmt::format("Give a folder with a problem.toml, or one of: {}",
                                                 fmt::join(known, ", ")))};
}

const AddedProblem& archived(const SearchStore& store, const Problem& problem,
                             const std::string& typed) {
  if (store.problems().contains(problem.name)) return store.added(problem.name);
  throw Error(fmt::format("{} has not been added. Start with `kevo run {}`", problem.name, typed));
}

}  // namespace

void Caller::attempt(const Task& task) const try { task(); } catch (const std::exception& error) {
  refuse(error.what());
}

Task Caller::attempt_off_loop(const std::function<Task()>& work) const try {
  return std::bind_front(&Caller::attempt, *this, work());
} catch (const std::exception& error) {
  return std::bind_front(refuse, std::string(error.what()));
}

void Backend::in_background(const Caller& caller,
                            std::function<Task(const std::stop_token&)> job) const {
  background.post([&loop = loop, caller, job = std::move(job), stop = store().background_stop()] {
    loop.post(caller.attempt_off_loop([&] { return job(stop); }));
  });
}

ProblemToAdd Backend::resolve(const api::ProblemRef& problem) const {
  if (problem.files) return {.problem = parse_problem(*problem.files, problem.name)};
  const auto found = store().problems().find(problem.name);
  const bool is_added = found != store().problems().end();
  const bool is_own = is_added && !found->second.record.built_in && !found->second.record.removed;
  std::set<std::string> known = folders.built_in_names();

  // A built-in is read afresh, as an upgrade may have changed it; the user's own hides it.
  if (known.contains(problem.name) && !is_own) {
    const auto folder = folders.built_in_problems() / problem.name;
    return {.problem = parse_problem(read_problem_folder(folder), folder.string()),
            .built_in = true};
  }
  if (is_added) {
    Problem stored = *found->second.problem;
    rehash_headers(stored);
    if (!stored.header_folders.empty() || reads_outside_files(stored)) {
      stored.version = problem_version(stored);
    }
    digest_baselines(stored);
    return {.problem = std::move(stored)};
  }
  for (const std::string& name : names({})) known.insert(name);
  throw unknown_problem(problem.name, known);
}

const AddedProblem& Backend::named(const api::ProblemRef& problem) const {
  const auto& problems = store().problems();
  if (!problem.files && problems.contains(problem.name)) return problems.at(problem.name);
  return archived(store(), resolve(problem).problem, problem.name);
}

const AddedProblem& Backend::added(const api::ProblemRef& problem) const {
  const auto folder = problem.files ? std::optional(resolve(problem).problem) : std::nullopt;
  const AddedProblem& found = folder ? archived(store(), *folder, problem.name) : named(problem);
  if (found.record.removed) {
    throw Error(
        fmt::format("{0} was removed. `kevo remove {0} --undo` brings it back", found.record.name));
  }
  if (folder && folder->version != found.record.version) {
    throw Error(
        fmt::format("the folder {0} has changed since it was added, so the results of {1} are for "
                    "another version. `kevo run {0}` judges its kernels again",
                    problem.name, found.record.name));
  }
  return found;
}

ProblemNames Backend::names(const api::ProblemRefs& problems) const {
  std::set<std::string> found;
  for (const api::ProblemRef& problem : problems) found.insert(added(problem).record.name);
  for (const auto& [name, problem] : store().problems()) {
    if (problems.empty() && !problem.record.removed) found.insert(name);
  }
  return {found.begin(), found.end()};
}

std::vector<AddedProblem> Backend::added(const api::ProblemRefs& problems) const {
  std::vector<AddedProblem> found;
  for (const std::string& name : names(problems)) found.push_back(store().added(name));
  return found;
}

Id Backend::find_id(const std::string& start, const std::vector<RecordKind>& kinds,
                    const std::string& hint) const {
  constexpr std::size_t min_digits = 4;
  constexpr std::size_t max_named = 3;
  constexpr std::array kind_names{"kernel", "idea", "prompt"};
  const std::string typed = folded_name(start);
  if (typed.size() < min_digits) {
    throw Error(
        fmt::format("'{}' is too short for an id. Give {} digits or more", typed, min_digits));
  }
  std::vector<Id> ids;
  for (const RecordKind kind : kinds) {
    std::ranges::copy(archive().ids_starting_with(kind, typed, max_named), std::back_inserter(ids));
  }
  if (ids.size() == 1) return ids[0];
  if (!ids.empty()) {
    throw Error(fmt::format("'{}' could be {}. Give more digits", typed, fmt::join(ids, " or ")));
  }
  throw Error(fmt::format("no {} has the id '{}'. {}",
                          kinds.size() == 1 ? kind_names.at(static_cast<std::size_t>(kinds[0]))
                                            : "kernel, idea or prompt",
                          headline(typed, 40), hint));
}

bool Backend::names_problem(const api::ProblemRef& typed) const {
  // A word that cannot be an id is taken for a problem, so that a slip gets the nearest name.
  return typed.files || store().problems().contains(typed.name) ||
         folded_name(typed.name).find_first_not_of("0123456789abcdef") != std::string::npos;
}

Id Backend::find_record(const api::ProblemRef& typed) const {
  if (!names_problem(typed)) {
    return find_id(typed.name, {RecordKind::kernel, RecordKind::idea, RecordKind::prompt},
                   "`kevo list PROBLEM` and `kevo ideas PROBLEM` give ids");
  }
  const std::string& name = added(typed).record.name;
  const auto standings = store().standings(name);
  if (!standings->champion().empty()) return standings->champion();
  std::string text =
      fmt::format("{0} has no confirmed kernel yet. Search with `kevo run {0}`", name);
  for (const Withdrawal& each : standings->withdrawals()) text += '\n' + withdrawal_text(each);
  throw Error(text);
}

Kernel Backend::find_kernel(const api::ProblemRef& typed) const {
  const Id id = find_record(typed);
  std::optional<Kernel> kernel = archive().kernel(id);
  if (!kernel)
    throw Error(fmt::format("{0} is not a kernel. `kevo show {0}` tells what it is", id));
  added(api::ProblemRef{kernel->problem});  // refuses a removed problem
  return std::move(*kernel);
}

std::string Backend::why_taken(Target target) const {
  const auto worker = scheduler.evaluators().obstacle(target);
  if (!worker || worker->state != WorkerState::yielding) return "";
  return worker->name + " is taken: " + worker->detail +
         ". Try again once that has ended, or set yield = false under [judge] in kevo.toml";
}

}  // namespace kevo::requests
