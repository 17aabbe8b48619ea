#include "daemon/scheduling/job_queue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/scheduling/job_events.hpp"

namespace kevo {
namespace {

constexpr int max_tries = 3;
constexpr int failures_before_rest = 3 * max_tries;
constexpr std::chrono::minutes rest{5};

/// A confirmation costs many screenings, so a contender waits for the gains around it to settle.
constexpr std::chrono::seconds max_wait{120};
constexpr std::chrono::seconds max_wait_with_no_champion{15};

/// Each audit of a kernel waits this much longer than the last: some 40 in the first night.
constexpr Timestamp audit_spacing_ms = 30'000;

std::pair<Id, Purpose> key_of(const Kernel& kernel, Purpose purpose) {
  return {kernel.id, is_screening(purpose) ? Purpose::screen : purpose};
}

/// A rival's failure in a race is evidence, though it leaves the kernel without a verdict.
bool is_judges_failure(const Evidence& evidence) {
  return evidence.outcome()->verdict == Verdict::evaluator_error &&
         !(evidence.confirmation && evidence.confirmation->champion_failure);
}

}  // namespace

void JobQueue::advance(const ProblemNames& problems) {
  std::map<Target, ProblemNames> by_target;
  for (const std::string& name : problems) {
    states_[name].tuned_out = states_[name].concluded = false;
    if (!resting(name)) by_target[store_.added(name).problem->target].push_back(name);
  }
  for (const auto& [target, names] : by_target) fill_slots(target, names);
  for (const std::string& name : problems) confirm_when_due(name);
}

void JobQueue::fill_slots(Target target, ProblemNames problems) {
  for (;;) {
    int busy = 0;
    std::map<std::string, int> busy_by_device;
    for (const auto& [name, added] : store_.problems()) {
      if (added.problem->target != target) continue;
      busy += running(name, Purpose::screen);
      busy_by_device[added.record.validation.environment.device] += running(name, Purpose::screen);
    }
    std::erase_if(problems, [&](const std::string& name) {
      const Environment& where = store_.added(name).record.validation.environment;
      return busy_by_device[where.device] >= evaluators_.slots(where);
    });
    if (problems.empty() || busy >= evaluators_.slots(target)) return;

    const QueuedJob* next = next_screening(problems);
    if (next == nullptr) {
      ProblemNames tuned = problems;
      std::erase_if(tuned, [&](const std::string& name) { return states_[name].screens_only; });
      if (store_.tune(tuned)) next = next_screening(problems);
    }
    if (next == nullptr) break;
    start_screening(*next);
  }
  for (const std::string& name : problems) states_[name].tuned_out = true;
}

const QueuedJob* JobQueue::next_screening(const ProblemNames& problems) const {
  const QueuedJob* next = nullptr;
  for (const auto& [sequence, job] : store_.jobs()) {
    if (next != nullptr && priority_of(job.purpose) >= priority_of(next->purpose)) continue;
    if (std::ranges::count(problems, job.kernel.problem) > 0 &&
        may_start(job.kernel.problem, key_of(job.kernel, job.purpose))) {
      next = &job;
    }
  }
  return next;
}

std::optional<Id> JobQueue::next_contender(const std::string& problem) const {
  if (states_[problem].screens_only) return std::nullopt;
  for (const Id& kernel : store_.search().contenders(problem)) {
    if (!set_aside(problem, {kernel, Purpose::confirm})) return kernel;
  }
  return std::nullopt;
}

void JobQueue::confirm_when_due(const std::string& problem) {
  if (running(problem, Purpose::confirm) > 0) return;
  std::optional<Clock::time_point>& since = states_[problem].contender_since;
  const std::optional<Id> next = next_contender(problem);
  if (!next) return since.reset();
  if (!since) since = Clock::now();

  const auto standings = store_.standings(problem);
  const auto wait = standings->fastest().empty() ? max_wait_with_no_champion : max_wait;
  const bool is_champion = standings->confirmed(*next) != nullptr || next == standings->pinned();
  if (is_champion || drained(problem) || Clock::now() - *since > wait) {
    start_confirmation(problem, *next, false);
  }
}

bool JobQueue::conclude(const std::string& problem) {
  if (running(problem, Purpose::screen) + running(problem, Purpose::confirm) > 0) return false;
  const auto next = states_[problem].concluded ? std::nullopt : next_contender(problem);
  if (next) start_confirmation(problem, *next, true);
  return !next;
}

void JobQueue::audit(const std::string& problem) {
  if (states_[problem].screens_only) return;
  const AddedProblem& added = store_.added(problem);
  if (!evaluators_.idle(added.problem->target) || !idle(problem) || resting(problem)) return;

  const auto standings = store_.standings(problem);
  std::vector<Id> champions = standings->case_champions();
  champions.insert(champions.begin(), standings->champion());
  for (const Id& id : champions) {
    const PassedTests passed = standings->passed(id);
    const bool is_due = std::abs(wall_time() - passed.last) >= passed.audits * audit_spacing_ms;
    if (id.empty() || !is_due || !may_start(problem, {id, Purpose::audit})) continue;
    const JobInputs job{added, store_.archive().kernel(id).value(), Purpose::audit};
    return start(job, [this, job](const JobResult& result) { record_test(job, result.evidence); });
  }
}

JobInputs JobQueue::confirmation_of(const Kernel& kernel) const {
  const auto standings = store_.standings(kernel.problem);
  // A kernel that loses its race is spared the sanitizers, which a pinned one must have.
  const bool races = kernel.id != standings->fastest() && kernel.id != standings->pinned();
  return {store_.added(kernel.problem), kernel, Purpose::confirm,
          races ? store_.archive().kernel(standings->fastest()) : std::nullopt};
}

void JobQueue::start_screening(const QueuedJob& job, bool awaited) {
  const Kernel& kernel = job.kernel;
  MeasureOptions options{.best_ms = store_.search().best_ms(kernel.problem),
                         .every_family = job.purpose != Purpose::tune};
  std::ranges::copy(store_.standings(kernel.problem)->failed_families(),
                    std::back_inserter(options.extra_families));

  start({store_.added(kernel.problem), kernel, job.purpose, {}, options, awaited},
        [this, job](const JobResult& result) {
          const std::string& problem = job.kernel.problem;
          const Judgement& judgement = *result.evidence.judgement;
          const double best_ms = store_.search().best_ms(problem);
          const auto before = store_.standings(problem);
          store_.on_screened(job, judgement, result.is_new, models_.choices());

          const double best_now_ms = store_.search().best_ms(problem);
          const bool leads = best_now_ms > 0 && (best_ms == 0 || best_now_ms < best_ms);
          if (leads || priority_of(job.purpose) < Priority::spare) {
            signals_.announce(screening_event(job.kernel, judgement, leads));
          }
          if (judgement.verdict == Verdict::wrong) announce(job.kernel, result.evidence, *before);
        });
}

void JobQueue::start_confirmation(const std::string& problem, const Id& kernel, bool concluding,
                                  bool awaited) {
  if (!may_start(problem, {kernel, Purpose::confirm})) return;
  states_[problem].contender_since.reset();
  signals_.announce({EventKind::confirming, problem, kernel, "confirming " + short_id(kernel)});

  JobInputs job = confirmation_of(store_.archive().kernel(kernel).value());
  job.awaited = awaited;
  // The reference and outdated champions come before the fastest kernel, and conclude nothing.
  const bool concludes = concluding && job.kernel.origin != Origin::reference &&
                         store_.standings(problem)->confirmed(kernel) == nullptr;
  start(job, [this, job, concludes](const JobResult& result) {
    record_test(job, result.evidence);
    states_[job.kernel.problem].concluded = concludes && !result.evidence.failed();
  });
}

void JobQueue::start(const JobInputs& job, std::function<void(const JobResult&)> finish) {
  const JobKey key = key_of(job.kernel, job.purpose);
  states_[job.kernel.problem].running.insert(key);
  const auto conclude = [this, job, key, finish = std::move(finish)](const JobResult& result,
                                                                     bool cancelled) {
    ProblemState& state = states_[job.kernel.problem];
    state.running.erase(key);
    signals_.wake();
    if (job.added.record.context != store_.added(job.kernel.problem).record.context) return;
    if (is_judges_failure(result.evidence)) {
      if (!cancelled) note_failure(job, result.evidence.outcome()->reason);
      return;
    }
    try {
      finish(result);
      state.trouble.jobs.erase(key);
      state.trouble.in_a_row = {};
    } catch (const std::exception& error) {
      signals_.fail(error);
    }
  };
  const auto work = [this, job, conclude](Evaluator& evaluator) -> Task {
    const JobResult result = run_job(evaluator, store_.archive(), job);
    return std::bind_front(conclude, result, evaluator.cancelled());
  };
  const Environment& where = job.added.record.validation.environment;
  if (job.awaited) {
    evaluators_.start_awaited(where, std::min(priority_of(job.purpose), Priority::normal), work);
  } else {
    evaluators_.start(*job.added.problem, where, priority_of(job.purpose), work);
  }
}

void JobQueue::hurry_screening(const QueuedJob& job) {
  const JobKey key = key_of(job.kernel, job.purpose);
  throw_if_set_aside(job.kernel.problem, key);
  if (may_start(job.kernel.problem, key)) start_screening(job, true);
}

void JobQueue::hurry_confirmation(const Kernel& kernel) {
  throw_if_set_aside(kernel.problem, {kernel.id, Purpose::confirm});
  if (running(kernel.problem, Purpose::confirm) > 0) return;  // its winner is the one to race
  start_confirmation(kernel.problem, kernel.id, false, true);
}

void JobQueue::run_now(const Kernel& kernel, const std::optional<Kernel>& rival, Done done) {
  const JobInputs job{store_.added(kernel.problem), kernel,
                      rival ? Purpose::race : Purpose::confirm, rival};
  const auto conclude = [this, job, done = std::move(done)](Evidence evidence) {
    try {
      if (job.added.record.context != store_.added(job.kernel.problem).record.context) {
        throw Error(job.kernel.problem + " was changed meanwhile. Try again");
      }
      if (!is_judges_failure(evidence)) record_test(job, evidence);
    } catch (const std::exception& error) {
      evidence = {.judgement = rejection(Verdict::evaluator_error, error.what())};
    }
    done(evidence);
  };
  evaluators_.start(*job.added.problem, job.added.record.validation.environment, Priority::request,
                    [this, job, conclude](Evaluator& evaluator) -> Task {
                      return std::bind_front(conclude,
                                             run_job(evaluator, store_.archive(), job).evidence);
                    });
}

void JobQueue::record_test(const JobInputs& job, const Evidence& evidence) {
  const std::optional<Confirmation>& race = evidence.confirmation;
  if (race && race->champion_failure) {
    return record(
        *job.rival,
        {.purpose = Purpose::race, .judgement = race->champion_failure, .rival = job.kernel.id});
  }
  record(job.kernel, evidence);
  if (job.purpose == Purpose::confirm && !evidence.failed() &&
      baseline_version({.baselines = race->baselines}) !=
          baseline_version(job.added.record.validation)) {
    signals_.revalidate(job.kernel.problem);
  }
}

void JobQueue::record(const Kernel& kernel, const Evidence& evidence) {
  const auto before = store_.standings(kernel.problem);
  store_.on_evidence(kernel, evidence, models_.choices());
  announce(kernel, evidence, *before);
  signals_.wake();
}

void JobQueue::announce(const Kernel& kernel, const Evidence& evidence, const Standings& before) {
  const auto after = store_.standings(kernel.problem);
  for (const Event& event : evidence_events(kernel, evidence, before, *after)) {
    signals_.announce(event);
  }
}

void JobQueue::note_failure(const JobInputs& job, const std::string& reason) {
  const std::string& problem = job.kernel.problem;
  Trouble& trouble = states_[problem].trouble;
  Failures& own = trouble.jobs[key_of(job.kernel, job.purpose)];
  const int count = own.count + 1;
  own = {count, Clock::now() + std::chrono::seconds(count * count), reason};
  trouble.in_a_row = {trouble.in_a_row.count + 1, Clock::now() + rest, reason};
  signals_.announce(
      {EventKind::trouble, problem, job.kernel.id,
       fmt::format("the judge failed to {} {}, which is {}: {}",
                   name_of(key_of(job.kernel, job.purpose).second), short_id(job.kernel.id),
                   count >= max_tries ? "set aside" : "to be tried again", reason)});
}

int JobQueue::running(const std::string& problem, Purpose purpose) const {
  return static_cast<int>(std::ranges::count(states_[problem].running, purpose, &JobKey::second));
}

bool JobQueue::set_aside(const std::string& problem, const JobKey& key) const {
  const auto& failed = states_[problem].trouble.jobs;
  return failed.contains(key) && failed.at(key).count >= max_tries;
}

void JobQueue::throw_if_set_aside(const std::string& problem, const JobKey& key) const {
  if (!set_aside(problem, key)) return;
  throw Error("the judge itself failed, through no fault of the kernel: " +
              states_[problem].trouble.jobs.at(key).reason);
}

bool JobQueue::may_start(const std::string& problem, const JobKey& key) const {
  const ProblemState& state = states_[problem];
  if (state.running.contains(key) || set_aside(problem, key)) return false;
  return !state.trouble.jobs.contains(key) || Clock::now() >= state.trouble.jobs.at(key).next_try;
}

bool JobQueue::drained(const std::string& problem) const {
  if (resting(problem)) return running(problem, Purpose::screen) == 0;
  return states_[problem].tuned_out && std::ranges::none_of(store_.jobs(), [&](const auto& entry) {
           const Kernel& kernel = entry.second.kernel;
           return kernel.problem == problem && !set_aside(problem, {kernel.id, Purpose::screen});
         });
}

bool JobQueue::idle(const std::string& problem) const {
  return drained(problem) && running(problem, Purpose::confirm) == 0 && !next_contender(problem);
}

std::vector<const QueuedJob*> JobQueue::backlog(const std::string& problem) const {
  std::vector<const QueuedJob*> waiting;
  for (const auto& [sequence, job] : store_.jobs()) {
    if (job.kernel.problem == problem && priority_of(job.purpose) < Priority::spare &&
        !set_aside(problem, {job.kernel.id, Purpose::screen})) {
      waiting.push_back(&job);
    }
  }
  return waiting;
}

std::vector<Id> JobQueue::confirming(const std::string& problem) const {
  std::vector<Id> kernels;
  for (const auto& [kernel, purpose] : states_[problem].running) {
    if (purpose == Purpose::confirm) kernels.push_back(kernel);
  }
  return kernels;
}

bool JobQueue::resting(const std::string& problem) const {
  const Failures& streak = states_[problem].trouble.in_a_row;
  return streak.count >= failures_before_rest && Clock::now() < streak.next_try;
}

std::vector<std::string> JobQueue::trouble(const std::string& problem) const {
  const Trouble& trouble = states_[problem].trouble;
  std::vector<std::string> lines;
  if (resting(problem)) {
    lines.push_back(fmt::format("the judge keeps failing, and is tried every {} minutes: {}",
                                rest.count(), trouble.in_a_row.reason));
  }
  std::int64_t count = 0;
  std::string reason;
  for (const auto& [key, failures] : trouble.jobs) {
    if (failures.count < max_tries) continue;
    ++count;
    reason = failures.reason;
  }
  if (count > 0) {
    lines.push_back(fmt::format("{} set aside until `kevo resume`, because the judge failed: {}",
                                counted(count, "kernel"), reason));
  }
  return lines;
}

}  // namespace kevo
