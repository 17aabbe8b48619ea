#include "daemon/scheduling/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "evo/problem/problem_folder.hpp"

namespace kevo {
namespace {

constexpr std::chrono::seconds halt_after_failure{5};

Files prompt_templates(const Folders& folders) {
  const auto overrides = folders.config / "prompts";
  Files templates = std::filesystem::exists(overrides) ? read_text_folder(overrides) : Files();
  templates.merge(read_text_folder(folders.data() / "prompts"));
  return templates;
}

bool includes(const Run& run, const std::string& problem) {
  return std::ranges::count(run.problems, problem) > 0;
}

}  // namespace

Scheduler::Scheduler(EventLoop& loop, Archive& archive, const Config& config,
                     const Folders& folders, Mode mode, std::function<void(const Event&)> announce)
    : loop_(loop),
      config_(config),
      folders_(folders),
      mode_(mode),
      events_(archive, std::move(announce)),
      signals_{.announce = [this](const Event& event) { events_.announce(event); },
               .outage =
                   [this](const std::string& model, const std::string& cause) {
                     if (events_.interrupt("outage", model, cause) && cause.empty()) {
                       events_.announce({.kind = EventKind::recovered,
                                         .text = "model " + model + " can be called again"});
                     }
                   },
               .wake = [this] { wake(); },
               .revalidate = [this](const std::string& problem) { registrar_.reconsider(problem); },
               .fail = [this](const std::exception& error) { fail(error); }},
      store_(archive, config.search, prompt_templates(folders)),
      evaluators_(loop, config.judge, folders.programs,
                  [this](const WorkerStatus& worker) { events_.note_worker(worker); }),
      models_(loop, archive, store_, signals_, folders.spending(), config.models, config.budget),
      registrar_(store_, evaluators_, signals_),
      queue_(store_, evaluators_, models_, signals_),
      proposer_(store_, models_, queue_, config.search, signals_) {}

void Scheduler::reconfigure(const Config& next) {
  for (const ModelSettings& model : next.models) check_usable(model, next.budget);
  store_.reconfigure(next.search, prompt_templates(folders_));
  if (next.models != config_.models || next.budget != config_.budget) {
    models_.connect_after_calls(next.models, next.budget);
  }
  if (next.judge != config_.judge) {
    for (const WorkerStatus& worker : workers()) events_.note_worker({.name = worker.name});
    evaluators_.reconfigure(next.judge);
    // After the results of the jobs that were cut short, and before any new job.
    halted_until_ = Clock::time_point::max();
    loop_.post([this] {
      for (const auto& [name, added] : store_.problems()) registrar_.reconsider(name);
      halted_until_ = {};
    });
  }
  wake();
}

void Scheduler::start_run(RunId id, Run run) {
  for (const std::string& problem : run.problems) resume(problem);
  runs_[id] = std::move(run);
}

void Scheduler::finish_run(RunId id) {
  if (const auto run = runs_.find(id); run != runs_.end()) run->second.finishing = true;
  wake();
}

void Scheduler::drop_run(RunId id) {
  runs_.erase(id);
}

void Scheduler::resume(const std::string& problem) {
  store_.set(problem, &ProblemRecord::paused, false);
  registrar_.forget_trouble(problem);
  queue_.forget_trouble(problem);
  proposer_.end_backoff(problem);
  models_.end_backoff();
  wake();
}

void Scheduler::wake() {
  if (std::exchange(awake_, true)) return;
  loop_.post([this] {
    awake_ = false;
    try {
      if (tools_ != nullptr) tools_->advance();
      stand_down();
      advance();
    } catch (const std::exception& error) {
      fail(error);
    }
    ++turns_;
  });
}

void Scheduler::fail(const std::exception& error) {
  halted_until_ = Clock::now() + halt_after_failure;
  if (std::exchange(failure_, error.what()) != error.what()) signals_.announce({.text = failure_});
  if (dynamic_cast<const DiskFull*>(&error) != nullptr)
    events_.interrupt("full_disk", "", failure_);
}

/// Stops the work that is no longer wanted, and frees its devices.
void Scheduler::stand_down() {
  const auto& hours = config_.service.hours;
  off_hours_ = mode_ == Mode::service && hours && !hours->include_now();
  const std::string rest = off_hours_ ? "resting until " + hours->start_text() : "";
  if (events_.interrupt("hours", "", rest)) {
    events_.announce({.kind = EventKind::hours, .text = off_hours_ ? rest : "working hours begin"});
  }
  std::set<Target> targets;
  for (const auto& [name, added] : store_.problems()) {
    if (wanted(name)) {
      targets.insert(added.problem->target);
    } else {
      evaluators_.cancel(name);
    }
  }
  evaluators_.release_unless(targets);
}

ProblemNames Scheduler::active_problems() {
  ProblemNames active;
  for (const auto& [name, added] : store_.problems()) {
    if (!wanted(name) || (finishing(name) && !awaits_models(name)) || !registrar_.ready(name))
      continue;
    if (evaluators_.has_device(added.record.validation.environment)) {
      active.push_back(name);
    } else {
      registrar_.reconsider(name);  // as after an upgrade of the driver
    }
  }
  return active;
}

void Scheduler::advance() {
  if (Clock::now() < halted_until_) return;
  store_.settle();  // throws for as long as the disk is full
  models_.process_replies();
  ProblemNames active = active_problems();
  models_.conversations().advance(active);
  for (const auto& [name, added] : store_.problems()) queue_.screen_only(name, screens_only(name));
  queue_.advance(active);
  std::erase_if(active, [&](const std::string& problem) { return finishing(problem); });
  for (const std::string& problem : active) {
    if (!waits_for_idle(problem) && !obstacle(problem)) queue_.audit(problem);
    // Nobody answers parked prompts before such a run ends, so they may as well know its results.
    if (!waits_for_idle(problem) || queue_.idle(problem)) {
      proposer_.propose_to_exchange(problem);
    }
  }
  proposer_.propose_to_models(active);
  models_.send(active);
  advance_runs();
  store_.settle();
  failure_.clear();
  if (events_.interrupt("full_disk", "", "")) {
    events_.announce({.kind = EventKind::recovered, .text = "the disk has room again"});
  }
}

/// An on-demand kevod ends with its run, and a call that it left would be paid for and lost.
bool Scheduler::awaits_models(const std::string& problem) const {
  if (mode_ == Mode::service) return false;
  if (models_.awaits_reply(problem)) return true;
  return wanted(problem) && !obstacle(problem) && !queue_.resting(problem) &&
         registrar_.trouble(problem).empty() &&
         (models_.conversations().busy(problem) ||
          std::ranges::any_of(queue_.backlog(problem), [&](const QueuedJob* job) {
            return models_.awaits_verdict(job->kernel.id);
          }));
}

/// Returns true once it has. A run does not wait for a device that is not to be had.
bool Scheduler::conclude(const std::string& problem) {
  if (awaits_models(problem)) return false;
  if (wanted(problem) && !obstacle(problem)) return queue_.conclude(problem);
  evaluators_.cancel(problem);
  return true;
}

void Scheduler::advance_runs() {
  for (auto entry = runs_.begin(); entry != runs_.end();) {
    Run& run = entry->second;
    if (!run.finishing) {
      run.finishing = (run.deadline && Clock::now() >= *run.deadline) ||
                      (run.until_idle && std::ranges::all_of(run.problems, [&](const auto& name) {
                         return idle(name);
                       }));
      if (run.finishing) wake();  // the next turn first stops new calls from starting
      ++entry;
      continue;
    }
    bool ended = true;
    for (const std::string& problem : run.problems) ended = conclude(problem) && ended;
    if (!ended) {
      ++entry;
      continue;
    }
    const auto on_end = std::move(run.on_end);
    entry = runs_.erase(entry);
    on_end();
  }
}

bool Scheduler::wanted(const std::string& problem) const {
  const ProblemRecord& record = store_.added(problem).record;
  if (record.paused || record.removed) return false;
  return (mode_ == Mode::service && !off_hours_) ||
         std::ranges::any_of(runs_, [&](const auto& run) { return includes(run.second, problem); });
}

bool Scheduler::finishing(const std::string& problem) const {
  return std::ranges::any_of(runs_, [&](const auto& run) {
    return run.second.finishing && includes(run.second, problem);
  });
}

bool Scheduler::screens_only(const std::string& problem) const {
  return mode_ == Mode::on_demand && wanted(problem) &&
         std::ranges::all_of(runs_, [&](const auto& run) {
           return run.second.screen_only || !includes(run.second, problem);
         });
}

bool Scheduler::waits_for_idle(const std::string& problem) const {
  return std::ranges::any_of(runs_, [&](const auto& run) {
    return run.second.until_idle && !run.second.deadline && includes(run.second, problem);
  });
}

std::optional<WorkerStatus> Scheduler::obstacle(const std::string& problem) const {
  return evaluators_.obstacle(store_.added(problem).record.validation.environment);
}

bool Scheduler::searching() const {
  return !runs_.empty() || !std::ranges::all_of(store_.problems(), [&](const auto& problem) {
    return idle(problem.first);
  });
}

bool Scheduler::idle(const std::string& problem) const {
  if (!wanted(problem) || !registrar_.trouble(problem).empty()) return true;
  if (const auto worker = obstacle(problem)) return worker->state == WorkerState::set_aside;
  return queue_.idle(problem) && !models_.busy(problem);
}

std::string Scheduler::state(const std::string& problem) const {
  if (store_.added(problem).record.paused) return "paused";
  if (!wanted(problem)) return off_hours_ ? "off_hours" : "stopped";
  if (const auto worker = obstacle(problem); worker && worker->state != WorkerState::starting) {
    return worker->state == WorkerState::yielding ? "yielding" : "blocked";
  }
  return registrar_.trouble(problem).empty() && !queue_.resting(problem) ? "searching" : "blocked";
}

std::vector<std::string> Scheduler::trouble(const std::string& problem) const {
  std::vector<std::string> lines = queue_.trouble(problem);
  lines.push_back(registrar_.trouble(problem));
  lines.push_back(proposer_.trouble(problem));
  if (const auto worker = obstacle(problem);
      worker && wanted(problem) && registrar_.trouble(problem).empty()) {
    lines.push_back("no worker can judge it now. " + worker->name + ": " + worker->detail);
  }
  std::erase(lines, "");
  return lines;
}

}  // namespace kevo
