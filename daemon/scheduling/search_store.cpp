#include "daemon/scheduling/search_store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/error.hpp"

namespace kevo {
namespace {

constexpr std::chrono::milliseconds time_between_saves{100};
/// So many of a bundle's kernels are screened at once. The rest take turns with knob variants.
constexpr int loaded_at_once = 8;

Step enter_into(Search& search, const SearchSettings& settings, const ProblemRecord& record,
                const Problem& problem) {
  return search.enter(problem, record.validation, wall_time(), record.seeds && settings.seeds);
}

Provenance provenance_for(const Prompt& prompt, Provenance cause) {
  if (prompt.kind == PromptKind::code) {
    cause.repairs = 0;
    cause.compiled = false;
  } else if (prompt.kind == PromptKind::repair && cause.repairs) {
    ++*cause.repairs;
  }
  return cause;
}

}  // namespace

SearchStore::SearchStore(Archive& archive, SearchSettings settings, Files templates)
    : archive_(archive), settings_(settings), templates_(std::move(templates)) {
  for (const ProblemRecord& record : archive_.problems()) {
    auto problem = archive_.problem(record.name, record.version);
    if (!problem) throw Error(fmt::format("the archive is damaged: it has lost {}", record.name));
    problems_[record.name] = {record, std::make_shared<Problem>(std::move(*problem))};
    loaded_places_[record.name] = {};
  }
  for (const QueuedJob& job : archive_.jobs()) jobs_[job.sequence] = job;
  for (const OpenPrompt& open : archive_.open_prompts()) prompts_[open.sequence] = open;
  restart_search();
}

SearchStore::~SearchStore() {
  try {
    if (!unsaved_.empty()) save_now();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they are still queued on disk
  }
}

void SearchStore::reconfigure(SearchSettings settings, Files templates) {
  if (!unsaved_.empty()) save_now();
  std::swap(settings_, settings);
  std::swap(templates_, templates);
  try {
    restart_search();
  } catch (const std::exception&) {
    settings_ = settings;
    templates_ = std::move(templates);
    load_search();
    throw;
  }
}

void SearchStore::settle() {
  if (archive_.database().failing() || (!unsaved_.empty() && save_is_due())) save_now();
}

void SearchStore::save_now() {
  Batch batch(archive_);
  record(batch, {});
}

bool SearchStore::save_is_due() const {
  return Clock::now() - last_save_ >= time_between_saves;
}

/// The search has taken steps that its saved state does not have, so it goes back to that.
void SearchStore::forget_unsaved_steps() {
  for (QueuedJob& job : unsaved_) jobs_[job.sequence] = std::move(job);
  unsaved_.clear();
  load_search();
}

void SearchStore::restart_search() {
  for (const Step& step : load_search()) {
    Batch batch(archive_);
    record(batch, step);
  }
}

/// Returns the new work that the settings bring, such as seeds that were left out before.
std::vector<Step> SearchStore::load_search() {
  auto search = std::make_unique<Search>(settings_, templates_, archive_, archive_.search_state());
  std::vector<Step> steps;
  for (const auto& [name, added] : problems_) {
    Step step = enter_into(*search, settings_, added.record, *added.problem);
    if (!step.empty()) steps.push_back(std::move(step));
  }
  search_ = std::move(search);
  return steps;
}

void SearchStore::record(Batch& batch, const Step& step, const Cause& cause, Database::Sync sync) {
  const bool saves = sync == Database::Sync::now;
  std::vector<QueuedJob> queued;
  std::vector<OpenPrompt> opened;
  try {
    for (const Idea& idea : step.ideas) batch.put_idea(idea);
    for (const auto& [kernel, purpose] : step.jobs) {
      queued.push_back(batch.queue_job(kernel, purpose, cause.of_kernels));
    }
    for (const Prompt& prompt : step.prompts) {
      opened.push_back(batch.open_prompt(prompt, added(prompt.problem).record.version,
                                         provenance_for(prompt, cause.of_prompts)));
    }
    if (saves) {
      for (const QueuedJob& trial : unsaved_) batch.finish_job(trial, {});  // none is in the funnel
      batch.put_search_state(search_->save());
    }
    batch.commit(sync);
  } catch (const std::exception&) {
    forget_unsaved_steps();
    throw;
  }
  if (saves) {
    unsaved_.clear();
    last_save_ = Clock::now();
  }
  for (const QueuedJob& job : queued) jobs_[job.sequence] = job;
  for (const OpenPrompt& open : opened) prompts_[open.sequence] = open;
}

void SearchStore::enter(const ProblemRecord& entry, const Problem& problem) {
  Batch batch(archive_);
  batch.put_problem(entry, problem);
  record(batch, enter_into(*search_, settings_, entry, problem));
  problems_[entry.name] = {entry, std::make_shared<Problem>(problem)};
  search_->follow_standings(entry.name);  // those of a new context can be read only now
}

void SearchStore::set(const std::string& problem, bool ProblemRecord::* flag, bool value) {
  AddedProblem changed = added(problem);
  if (std::exchange(changed.record.*flag, value) == value) return;
  Batch batch(archive_);
  batch.put_problem(changed.record, *changed.problem);
  batch.commit();
  problems_[problem] = changed;
}

bool SearchStore::propose(const ProblemNames& problems, const ModelChoices& models,
                          const std::string& owner, const SpendingRules& rules) {
  const Step step = search_->propose(problems, models, wall_time(), rules);
  if (step.empty()) return false;
  const Id round = step.prompts.empty() ? Id() : step.prompts.front().id;
  Batch batch(archive_);
  record(batch, step, {.of_prompts = {.round = round, .model = owner}});
  return !step.prompts.empty();
}

bool SearchStore::advance(Merge& merge) {
  if (merge.step(archive_)) return true;
  if (merge.tally().to_judge == 0) return false;
  loaded_places_[merge.problem()] = {};
  for (int count = 0; count < loaded_at_once; ++count) {
    queue_loaded(merge.problem(), count == 0 ? Purpose::old_champion : Purpose::carry_over);
  }
  return false;
}

/// Returns whether one was waiting. It may have been judged or queued meanwhile.
bool SearchStore::queue_loaded(const std::string& problem, Purpose purpose) {
  const auto place = loaded_places_.find(problem);
  if (place == loaded_places_.end()) return false;
  const Page next = archive_.loaded_kernels(problem, 1, place->second);
  if (next.ids.empty()) {
    loaded_places_.erase(place);
    return false;
  }
  const Id& id = next.ids[0];
  const bool is_queued =
      std::ranges::any_of(jobs_, [&](const auto& each) { return each.second.kernel.id == id; });
  Step step;
  if (!is_queued && !archive_.standing(added(problem).record.context, id)) {
    step.jobs.push_back({archive_.kernel(id).value(), purpose});
  }
  Batch batch(archive_);
  batch.end_wait(problem, next.next);
  record(batch, step, {}, Database::Sync::later);
  place->second = next.next;
  return true;
}

bool SearchStore::tune(const ProblemNames& problems) {
  const auto take_loaded = [&] {
    const std::size_t before = jobs_.size();
    for (const std::string& problem : problems) {
      while (queue_loaded(problem, Purpose::rejudge)) {
        if (jobs_.size() > before) return true;
      }
    }
    return false;
  };
  loaded_went_last_ = !loaded_went_last_ && take_loaded();
  if (loaded_went_last_) return true;
  const Step step = search_->tune(problems, wall_time());
  if (step.empty()) return take_loaded();
  Batch batch(archive_);
  const bool is_trial = step.ideas.empty() && step.prompts.empty();
  record(batch, step, {}, is_trial ? Database::Sync::later : Database::Sync::now);
  return !step.jobs.empty();
}

Id SearchStore::submit(const std::string& problem, const std::string& source,
                       const std::string& idea) {
  const Step step = search_->submit(problem, source, idea, wall_time());
  Batch batch(archive_);
  record(batch, step);
  return step.jobs.at(0).kernel.id;
}

void SearchStore::enqueue(const Step& step, const std::vector<Kernel>& drafts) {
  Batch batch(archive_);
  for (const Kernel& draft : drafts) batch.keep_kernel(draft);
  record(batch, step);
}

Id SearchStore::suggest(const std::string& problem, const std::string& text,
                        const ModelChoices& models) {
  const Step step = search_->suggest(problem, text, models, wall_time());
  Batch batch(archive_);
  record(batch, step);
  return step.ideas.at(0).id;
}

Step SearchStore::on_reply(const OpenPrompt& open, const Reply& reply, const ModelChoices& models) {
  const auto prompt = archive_.prompt(open.id);
  if (!prompt) throw Error("the archive is damaged: it has lost the prompt " + open.id);
  Batch batch(archive_);
  batch.close_prompt(open, reply.ending);
  if (open.tool_use != ToolUse::none && reply.ending != Ending::failed) {
    std::vector<Judgement> tries;
    for (const Id& kernel : kernels_of(*prompt)) {
      const auto judgement = archive_.standing(added(open.problem).record.context, kernel);
      if (judgement) tries.push_back(*judgement);
    }
    batch.count_branch(open.problem, tries);
  }
  Step step = search_->on_reply(*prompt, reply, models, wall_time());
  record(batch, step, {.of_kernels = open.provenance, .of_prompts = open.provenance});
  prompts_.erase(std::uint64_t{open.sequence});
  return step;
}

void SearchStore::on_turn(const Prompt& prompt, const Reply& turn) {
  Batch batch(archive_);
  batch.put_reply(turn);
  search_->on_turn(prompt, turn, wall_time());
  record(batch, {});
}

std::vector<Id> SearchStore::kernels_of(const Prompt& prompt) const {
  std::vector<Id> ids;
  const auto is_own = [&](const auto& kernel) {
    return kernel.prompt == prompt.id && kernel.origin == Origin::model;
  };
  if (prompt.tool_use == ToolUse::own) {
    archive_.scan_kernels(prompt.problem, prompt.created, [&](const KernelSummary& kernel) {
      if (is_own(kernel)) ids.insert(ids.begin(), kernel.id);
    });
  }
  for (const Reply& turn : archive_.turns(prompt.id)) {
    for (const AgentCall& call : turn.calls) {
      const bool is_new = !call.kernel.empty() && std::ranges::count(ids, call.kernel) == 0;
      if (is_new && is_own(archive_.kernel(call.kernel).value_or(Kernel{})))
        ids.push_back(call.kernel);
    }
  }
  return ids;
}

void SearchStore::close_unanswered(const OpenPrompt& open) {
  Batch batch(archive_);
  batch.close_prompt(open, Ending::failed);
  batch.commit();
  prompts_.erase(std::uint64_t{open.sequence});
}

void SearchStore::on_screened(const QueuedJob& job, const Judgement& judgement, bool is_new,
                              const ModelChoices& models) {
  const Kernel& kernel = job.kernel;
  Provenance provenance = job.provenance;
  provenance.compiled = provenance.compiled || compiled(judgement);
  // A new best time is announced, so it must be on disk.
  const double best_ms = search_->best_ms(kernel.problem);
  const bool leads =
      judgement.measurement && (best_ms == 0 || judgement.measurement->time_ms < best_ms);
  const bool is_trial = job.purpose == Purpose::tune || job.purpose == Purpose::rejudge;

  Batch batch(archive_);
  if (is_new) {
    batch.put_evidence(added(kernel.problem).record, kernel,
                       {.purpose = job.purpose, .judgement = judgement, .when = wall_time()});
  }
  const Step step = search_->on_judged({kernel, job.purpose}, judgement, models, wall_time());
  if (is_trial && !leads && step.empty() && !save_is_due()) {
    record(batch, step, {}, Database::Sync::later);
    unsaved_.push_back(job);
  } else {
    batch.finish_job(job, judgement);
    record(batch, step, {.of_kernels = provenance, .of_prompts = provenance});
  }
  if (job.purpose != Purpose::tune) search_->follow_standings(kernel.problem);
  jobs_.erase(std::uint64_t{job.sequence});
}

void SearchStore::on_evidence(const Kernel& kernel, Evidence evidence, const ModelChoices& models) {
  const ProblemRecord& problem = added(kernel.problem).record;
  if (evidence.when == 0) evidence.when = wall_time();
  Batch batch(archive_);
  batch.put_evidence(problem, kernel, evidence);

  Step step;
  const Judgement stood = archive_.standing(problem.context, kernel.id).value_or(Judgement{});
  if (evidence.failed() && stood.verdict == Verdict::ok) {
    // The same machine code has the same fault.
    if (const auto twin = archive_.kernel(stood.duplicate_of)) {
      batch.put_evidence(problem, *twin, evidence);
    }
    step = search_->on_failed(kernel, *evidence.outcome(), models, evidence.when);
  }
  record(batch, step);
  search_->follow_standings(kernel.problem);
  if (evidence.purpose == Purpose::confirm && !evidence.failed()) {
    follow_baseline_times(kernel.problem, *evidence.confirmation);
  }
}

/// A confirmation times the baselines better than the validation did. Small changes are ignored,
/// since each changes the part of the prompts that providers cache.
void SearchStore::follow_baseline_times(const std::string& problem,
                                        const Confirmation& confirmation) {
  AddedProblem changed = added(problem);
  Validation& validation = changed.record.validation;
  if (baseline_version({.baselines = confirmation.baselines}) != baseline_version(validation) ||
      std::abs(confirmation.baseline_ms - validation.baseline_ms) <=
          0.05 * validation.baseline_ms) {
    return;
  }
  validation.baseline = confirmation.baseline;
  validation.baseline_ms = confirmation.baseline_ms;
  validation.baselines = confirmation.baselines;
  for (BaselineTime& baseline : validation.baselines) baseline.speedup = {};
  enter(changed.record, *changed.problem);
}

}  // namespace kevo
