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
      mode_(mode),
      signals_{.announce = std::move(announce),
               .wake = [this] { wake(); },
               .fail = [this](const std::exception& error) { fail(error); }},
      journal_(archive, config.search, prompt_templates(folders)),
      judges_(loop, config.judge, folders.programs),
      models_(loop, archive, journal_, signals_, config.models, config.budget),
      intake_(journal_, judges_, signals_),
      queue_(journal_, judges_, models_, signals_),
      confirmer_(journal_, judges_, models_, signals_),
      proposer_(journal_, models_, queue_, config.search) {}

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
  journal_.set_paused(problem, false);
  intake_.forget_trouble(problem);
  queue_.forget_trouble(problem);
  confirmer_.forget_trouble(problem);
  wake();
}

void Scheduler::wake() {
  if (std::exchange(awake_, true)) return;
  loop_.post([this] {
    awake_ = false;
    try {
      advance();
    } catch (const std::exception& error) {
      fail(error);
    }
  });
}

void Scheduler::fail(const std::exception& error) {
  halted_until_ = Clock::now() + halt_after_failure;
  if (std::exchange(failure_, error.what()) != error.what()) signals_.announce({.text = failure_});
}

void Scheduler::advance() {
  if (Clock::now() < halted_until_) return;
  ProblemNames active;
  for (const auto& [name, added] : journal_.problems()) {
    if (wanted(name) && !finishing(name) && intake_.ready(name)) active.push_back(name);
  }

  models_.process_replies();
  queue_.advance(active);
  for (const std::string& problem : active) {
    const bool drained = queue_.drained(problem);
    confirmer_.advance(problem, drained);
    // Nobody answers parked prompts before such a run ends, so they may as well know its results.
    if (!waits_for_idle(problem) || (drained && !confirmer_.busy(problem))) {
      proposer_.propose_to_exchange(problem);
    }
  }
  proposer_.propose_to_models(active);
  models_.send(active);
  advance_runs();
  failure_.clear();
}

void Scheduler::advance_runs() {
  for (auto entry = runs_.begin(); entry != runs_.end();) {
    Run& run = entry->second;
    if (!run.finishing) {
      run.finishing = (run.deadline && Clock::now() >= *run.deadline) ||
                      (run.until_idle && std::ranges::all_of(run.problems, [&](const auto& name) {
                         return idle(name);
                       }));
    }
    bool ended = run.finishing;
    for (const std::string& problem : run.problems) {
      if (run.finishing && (queue_.judging(problem) || !confirmer_.conclude(problem)))
        ended = false;
    }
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
  if (journal_.added(problem).record.paused) return false;
  return mode_ == Mode::service ||
         std::ranges::any_of(runs_, [&](const auto& run) { return includes(run.second, problem); });
}

bool Scheduler::finishing(const std::string& problem) const {
  return std::ranges::any_of(runs_, [&](const auto& run) {
    return run.second.finishing && includes(run.second, problem);
  });
}

bool Scheduler::waits_for_idle(const std::string& problem) const {
  return std::ranges::any_of(runs_, [&](const auto& run) {
    return run.second.until_idle && !run.second.deadline && includes(run.second, problem);
  });
}

bool Scheduler::idle(const std::string& problem) const {
  if (!wanted(problem)) return true;
  return queue_.drained(problem) && !confirmer_.busy(problem) && !models_.busy(problem);
}

std::string Scheduler::state(const std::string& problem) const {
  if (journal_.added(problem).record.paused) return "paused";
  if (!wanted(problem)) return "stopped";
  return intake_.trouble(problem).empty() && !queue_.resting(problem) ? "searching" : "blocked";
}

std::vector<std::string> Scheduler::trouble(const std::string& problem) const {
  std::vector<std::string> lines = queue_.trouble(problem);
  lines.push_back(intake_.trouble(problem));
  lines.push_back(confirmer_.trouble(problem));
  std::erase(lines, "");
  return lines;
}

}  // namespace kevo
