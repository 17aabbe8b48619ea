#include "daemon/scheduling/judge_queue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"

namespace kevo {
namespace {

constexpr int failures_before_rest = 3 * Retries::limit;
constexpr std::chrono::minutes rest{5};

/// What a judging thread needs, apart from the loop's state.
struct Trial {
  std::shared_ptr<const Problem> problem;
  Id context;
  Kernel kernel;
  MeasureOptions options;
};

std::optional<Judgement> judgement_of_twin(const Archive& archive, const Id& context,
                                           const Id& code_hash) {
  const auto twin = archive.kernel_with_code(context, code_hash);
  auto judgement = twin ? archive.standing(context, *twin) : std::nullopt;
  if (judgement) {
    judgement->duplicate_of = *twin;
    judgement->stage_ms.clear();
  }
  return judgement;
}

Judgement judge(Evaluator& evaluator, const Archive& archive, const Trial& trial) try {
  if (auto earlier = archive.standing(trial.context, trial.kernel.id)) return *earlier;
  if (evaluator.stopped()) return {};
  const Build build = evaluator.compile(*trial.problem, trial.kernel.candidate);
  if (build.rejection) return *build.rejection;

  auto judgement = judgement_of_twin(archive, trial.context, build.code_hash);
  if (!judgement) judgement = evaluator.measure(*trial.problem, build, trial.options);
  judgement->code_hash = build.code_hash;
  judgement->stage_ms.try_emplace("compile", build.compile_ms);
  return *judgement;
} catch (const std::exception& error) {
  return rejection(Verdict::evaluator_error, error.what());
}

double fastest_ms(const Archive& archive, const ProblemRecord& record) {
  return archive.leader(record.name, record.context).value_or(Leader{}).time_ms;
}

/// Lower goes first.
int urgency(const Kernel& kernel) {
  if (kernel.origin == Origin::user) return 0;
  return kernel.origin == Origin::tuner ? 2 : 1;
}

std::string label(const Kernel& kernel) {
  const std::string knobs = describe(kernel.candidate.knobs);
  return fmt::format("{} ({}{}{})", short_id(kernel.id), name_of(kernel.origin),
                     knobs.empty() ? "" : ", ", knobs);
}

}  // namespace

void JudgeQueue::advance(const ProblemNames& problems) {
  tuned_out_.clear();
  std::map<Target, ProblemNames> by_target;
  for (const std::string& name : problems) {
    if (!resting(name)) by_target[journal_.added(name).problem->target].push_back(name);
  }
  for (const auto& [target, names] : by_target) fill_slots(target, names);
}

bool JudgeQueue::has_all_its_slots(const std::string& problem) const {
  const auto place_of = [&](const std::string& name) -> const Environment& {
    return journal_.added(name).record.validation.environment;
  };
  const Environment& where = place_of(problem);
  return std::ranges::count_if(in_flight_, [&](const auto& job) {
           return place_of(job.second).device == where.device;
         }) >= judges_.slots(where);
}

void JudgeQueue::fill_slots(Target target, ProblemNames problems) {
  while (busy_slots_[target] < judges_.slots(target)) {
    std::erase_if(problems, [&](const std::string& name) { return has_all_its_slots(name); });
    if (problems.empty()) return;
    const PendingKernel* next = next_in_line(problems);
    if (next == nullptr && journal_.tune(problems)) next = next_in_line(problems);
    if (next == nullptr) return tuned_out_.insert(problems.begin(), problems.end());
    start(*next);
  }
}

const PendingKernel* JudgeQueue::next_in_line(const ProblemNames& problems) const {
  const PendingKernel* next = nullptr;
  for (const auto& [sequence, pending] : journal_.pending()) {
    const Kernel& kernel = pending.kernel;
    if (next != nullptr && urgency(kernel) >= urgency(next->kernel)) continue;
    const auto retries = retries_.find(sequence);
    const bool due = retries == retries_.end() || retries->second.due();
    if (due && !in_flight_.contains(kernel.id) &&
        std::ranges::count(problems, kernel.problem) > 0) {
      next = &pending;
    }
  }
  return next;
}

void JudgeQueue::start(const PendingKernel& pending) {
  const AddedProblem& added = journal_.added(pending.kernel.problem);
  const Target target = added.problem->target;
  const Trial trial{
      .problem = added.problem,
      .context = added.record.context,
      .kernel = pending.kernel,
      .options = {.extra_families = journal_.search().promoted_families(added.record.name),
                  .best_ms = fastest_ms(journal_.archive(), added.record)}};
  in_flight_[pending.kernel.id] = pending.kernel.problem;
  ++busy_slots_[target];

  judges_.start(
      *added.problem, added.record.validation.environment, Work::judging,
      [this, pending, trial, target](Evaluator& evaluator) -> Task {
        const Judgement judgement = judge(evaluator, journal_.archive(), trial);
        return [this, pending, target, context = trial.context, judgement,
                withdrawn = evaluator.stopped() && judgement.verdict == Verdict::evaluator_error] {
          in_flight_.erase(pending.kernel.id);
          --busy_slots_[target];
          if (!withdrawn) finish(pending, context, judgement);
          signals_.wake();
        };
      });
}

void JudgeQueue::finish(const PendingKernel& pending, const Id& context,
                        const Judgement& judgement) try {
  const Kernel& kernel = pending.kernel;
  if (context != journal_.added(kernel.problem).record.context) return;  // to be judged anew
  if (judgement.verdict == Verdict::evaluator_error) return note_failure(pending, judgement.reason);

  journal_.on_judged(pending, judgement, models_.choices());
  retries_.erase(pending.sequence);
  streaks_.erase(kernel.problem);
  announce(kernel, context, judgement);
} catch (const std::exception& error) {
  signals_.fail(error);
}

void JudgeQueue::note_failure(const PendingKernel& pending, const std::string& reason) {
  retries_[pending.sequence].note_failure(reason);
  Streak& streak = streaks_[pending.kernel.problem];
  streak.reason = reason;
  if (++streak.failures >= failures_before_rest) streak.rest_until = Clock::now() + rest;
  signals_.announce(
      {.kind = EventKind::trouble,
       .problem = pending.kernel.problem,
       .kernel = pending.kernel.id,
       .text = fmt::format("the judge failed on {}, which is {}: {}", short_id(pending.kernel.id),
                           set_aside(pending) ? "set aside" : "to be tried again", reason)});
}

void JudgeQueue::announce(const Kernel& kernel, const Id& context,
                          const Judgement& judgement) const {
  const auto leader = journal_.archive().leader(kernel.problem, context);
  const bool leads = leader && leader->kernel == kernel.id;
  if (!leads && kernel.origin == Origin::tuner) return;

  const std::string outcome =
      judgement.measurement
          ? time_text(judgement.measurement->time_ms) + (leads ? ", fastest so far" : "")
          : fmt::format("{}: {}", name_of(judgement.verdict), headline(judgement.reason, 120));
  signals_.announce({.kind = leads ? EventKind::fastest : EventKind::judged,
                     .problem = kernel.problem,
                     .kernel = kernel.id,
                     .text = label(kernel) + ' ' + outcome});
}

bool JudgeQueue::set_aside(const PendingKernel& pending) const {
  const auto retries = retries_.find(pending.sequence);
  return retries != retries_.end() && retries->second.set_aside();
}

bool JudgeQueue::judging(const std::string& problem) const {
  return std::ranges::any_of(in_flight_, [&](const auto& job) { return job.second == problem; });
}

bool JudgeQueue::drained(const std::string& problem) const {
  if (resting(problem)) return !judging(problem);
  return tuned_out_.contains(problem) &&
         std::ranges::none_of(journal_.pending(), [&](const auto& entry) {
           return entry.second.kernel.problem == problem && !set_aside(entry.second);
         });
}

std::vector<const PendingKernel*> JudgeQueue::backlog(const std::string& problem) const {
  std::vector<const PendingKernel*> waiting;
  for (const auto& [sequence, pending] : journal_.pending()) {
    const Kernel& kernel = pending.kernel;
    if (kernel.problem == problem && kernel.origin != Origin::tuner && !set_aside(pending)) {
      waiting.push_back(&pending);
    }
  }
  return waiting;
}

bool JudgeQueue::resting(const std::string& problem) const {
  const auto streak = streaks_.find(problem);
  return streak != streaks_.end() && Clock::now() < streak->second.rest_until;
}

std::vector<std::string> JudgeQueue::trouble(const std::string& problem) const {
  std::vector<std::string> lines;
  if (resting(problem)) {
    lines.push_back(fmt::format("the judge keeps failing, and is tried every {} minutes: {}",
                                rest.count(), streaks_.at(problem).reason));
  }
  std::int64_t count = 0;
  std::string reason;
  for (const auto& [sequence, retries] : retries_) {
    if (retries.set_aside() && journal_.pending().at(sequence).kernel.problem == problem) {
      ++count;
      reason = retries.reason;
    }
  }
  if (count > 0) {
    lines.push_back(fmt::format("{} set aside until `kevo resume`, because the judge failed: {}",
                                counted(count, "kernel"), reason));
  }
  return lines;
}

void JudgeQueue::forget_trouble(const std::string& problem) {
  streaks_.erase(problem);
  std::erase_if(retries_, [&](const auto& entry) {
    return journal_.pending().at(entry.first).kernel.problem == problem;
  });
}

}  // namespace kevo
