#include "daemon/scheduling/journal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/error.hpp"

namespace kevo {
namespace {

constexpr std::chrono::milliseconds time_between_saves{100};
/// So many of a bundle's kernels count as seeds. The rest take turns with the tuner's.
constexpr int loaded_at_once = 8;

Step enter_into(Search& search, const SearchSettings& settings, const ProblemRecord& record,
                const Problem& problem) {
  return search.enter(problem, record.validation, wall_time(), record.seeds && settings.seeds);
}

/// To the search, a kernel from elsewhere is like one of that origin: its idea earns nothing, and
/// it gets no repair.
Kernel posing_as(Origin origin, Kernel kernel) {
  kernel.origin = origin;
  kernel.model.clear();
  kernel.idea.clear();
  kernel.island = 0;
  return kernel;
}

/// Such a verdict is announced, so it must be on disk.
bool takes_the_lead(const Archive& archive, const Id& context, const Kernel& kernel,
                    const Judgement& judgement) {
  if (!judgement.measurement) return false;
  const auto leader = archive.leader(kernel.problem, context);
  return !leader || judgement.measurement->time_ms <= leader->time_ms;
}

Ticket ticket_for(const Prompt& prompt, Ticket cause) {
  if (prompt.kind == PromptKind::code) {
    cause.repairs = 0;
    cause.compiled = false;
  } else if (prompt.kind == PromptKind::repair && cause.repairs) {
    ++*cause.repairs;
  }
  return cause;
}

}  // namespace

Journal::Journal(Archive& archive, SearchSettings settings, Files templates)
    : archive_(archive), settings_(settings), templates_(std::move(templates)) {
  for (const ProblemRecord& record : archive_.problems()) {
    auto problem = archive_.problem(record.name, record.version);
    if (!problem) throw Error(fmt::format("the archive is damaged: it has lost {}", record.name));
    problems_[record.name] = {record, std::make_shared<Problem>(std::move(*problem))};
    loaded_places_[record.name] = {};
  }
  for (const PendingKernel& pending : archive_.pending_kernels()) {
    pending_[pending.sequence] = pending;
  }
  for (const OpenPrompt& open : archive_.open_prompts()) prompts_[open.sequence] = open;
  restart_search();
}

Journal::~Journal() {
  try {
    if (!unsaved_.empty()) save_now();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they are still queued on disk
  }
}

void Journal::reconfigure(SearchSettings settings, Files templates) {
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

void Journal::settle() {
  if (archive_.database().failing() || (!unsaved_.empty() && save_is_due())) save_now();
}

void Journal::save_now() {
  Batch batch(archive_);
  record(batch, {});
}

bool Journal::save_is_due() const {
  return Clock::now() - last_save_ >= time_between_saves;
}

/// The search has taken steps that its saved state does not have, so it goes back to that.
void Journal::forget_unsaved_steps() {
  for (PendingKernel& pending : unsaved_) pending_[pending.sequence] = std::move(pending);
  unsaved_.clear();
  load_search();
}

void Journal::restart_search() {
  for (const Step& step : load_search()) {
    Batch batch(archive_);
    record(batch, step);
  }
}

/// Returns the new work that the settings bring, such as seeds that were left out before.
std::vector<Step> Journal::load_search() {
  auto search = std::make_unique<Search>(settings_, templates_, archive_, archive_.search_state());
  std::vector<Step> steps;
  for (const auto& [name, added] : problems_) {
    Step step = enter_into(*search, settings_, added.record, *added.problem);
    if (!step.empty()) steps.push_back(std::move(step));
  }
  search_ = std::move(search);
  return steps;
}

void Journal::record(Batch& batch, const Step& step, const Cause& cause, Database::Sync sync) {
  const bool saves = sync == Database::Sync::now;
  std::vector<PendingKernel> queued;
  std::vector<OpenPrompt> opened;
  try {
    for (const Idea& idea : step.ideas) batch.put_idea(idea);
    for (const Kernel& kernel : step.kernels) {
      queued.push_back(batch.queue_kernel(kernel, cause.of_kernels));
    }
    for (const Prompt& prompt : step.prompts) {
      opened.push_back(batch.open_prompt(prompt, ticket_for(prompt, cause.of_prompts)));
    }
    if (saves) {
      for (const PendingKernel& trial : unsaved_)
        batch.dequeue(trial, {});  // none is in the funnel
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
  for (const PendingKernel& pending : queued) pending_[pending.sequence] = pending;
  for (const OpenPrompt& open : opened) prompts_[open.sequence] = open;
}

void Journal::enter(const ProblemRecord& entry, const Problem& problem) {
  Batch batch(archive_);
  batch.put_problem(entry, problem);
  record(batch, enter_into(*search_, settings_, entry, problem));
  problems_[entry.name] = {entry, std::make_shared<Problem>(problem)};
}

void Journal::set_paused(const std::string& problem, bool paused) {
  AddedProblem changed = added(problem);
  if (changed.record.paused == paused) return;
  changed.record.paused = paused;
  Batch batch(archive_);
  batch.put_problem(changed.record, *changed.problem);
  batch.commit();
  problems_[problem] = changed;
}

bool Journal::propose(const ProblemNames& problems, const ModelChoices& models,
                      const std::string& owner) {
  const Step step = search_->propose(problems, models, wall_time());
  if (step.empty()) return false;
  const Id round = step.prompts.empty() ? Id() : step.prompts.front().id;
  Batch batch(archive_);
  record(batch, step, {.of_prompts = {.round = round, .model = owner}});
  return !step.prompts.empty();
}

bool Journal::advance(Merge& merge) {
  if (merge.step(archive_)) return true;
  if (merge.tally().to_judge == 0) return false;
  loaded_places_[merge.problem()] = {};
  for (int count = 0; count < loaded_at_once && queue_loaded(merge.problem(), Origin::seed);)
    ++count;
  return false;
}

/// Returns whether one was waiting. It may have been judged or queued meanwhile.
bool Journal::queue_loaded(const std::string& problem, Origin origin) {
  const auto place = loaded_places_.find(problem);
  if (place == loaded_places_.end()) return false;
  const Page next = archive_.loaded_kernels(problem, 1, place->second);
  if (next.ids.empty()) {
    loaded_places_.erase(place);
    return false;
  }
  const Id& id = next.ids[0];
  const bool is_queued =
      std::ranges::any_of(pending_, [&](const auto& each) { return each.second.kernel.id == id; });
  Step step;
  if (!is_queued && !archive_.judgement(added(problem).record.context, id)) {
    step.kernels.push_back(posing_as(origin, archive_.kernel(id).value()));
  }
  Batch batch(archive_);
  batch.end_wait(problem, next.next);
  record(batch, step, {}, Database::Sync::later);
  place->second = next.next;
  return true;
}

bool Journal::tune(const ProblemNames& problems) {
  const auto take_loaded = [&] {
    const std::size_t before = pending_.size();
    for (const std::string& problem : problems) {
      while (queue_loaded(problem, Origin::tuner)) {
        if (pending_.size() > before) return true;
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
  return !step.kernels.empty();
}

Id Journal::submit(const std::string& problem, const std::string& source, const std::string& idea) {
  const Step step = search_->submit(problem, source, idea, wall_time());
  Batch batch(archive_);
  record(batch, step);
  return step.kernels.at(0).id;
}

Id Journal::suggest(const std::string& problem, const std::string& text,
                    const ModelChoices& models) {
  const Step step = search_->suggest(problem, text, models, wall_time());
  Batch batch(archive_);
  record(batch, step);
  return step.ideas.at(0).id;
}

Step Journal::on_reply(const OpenPrompt& open, const Reply& reply, const ModelChoices& models) {
  const auto prompt = archive_.prompt(open.id);
  if (!prompt) throw Error("the archive is damaged: it has lost the prompt " + open.id);
  Batch batch(archive_);
  batch.close_prompt(open, reply.ending);
  Step step = search_->on_reply(*prompt, reply, models, wall_time());
  record(batch, step, {.of_kernels = open.ticket, .of_prompts = open.ticket});
  prompts_.erase(std::uint64_t{open.sequence});
  return step;
}

void Journal::on_judged(const PendingKernel& pending, const Judgement& judgement,
                        const ModelChoices& models) {
  Ticket ticket = pending.ticket;
  ticket.compiled = ticket.compiled || compiled(judgement);
  const Kernel& kernel = pending.kernel;
  const Id& context = added(kernel.problem).record.context;
  const bool is_trial = kernel.origin == Origin::tuner && !ticket.repairs && !save_is_due() &&
                        !takes_the_lead(archive_, context, kernel, judgement);
  Batch batch(archive_);
  batch.put_verdict(context, kernel, judgement);
  const Step step = search_->on_judged(kernel, judgement, models, wall_time());
  if (is_trial && step.empty()) {
    record(batch, step, {}, Database::Sync::later);
    unsaved_.push_back(pending);
  } else {
    batch.dequeue(pending, judgement);
    record(batch, step, {.of_kernels = ticket, .of_prompts = ticket});
  }
  pending_.erase(std::uint64_t{pending.sequence});
}

void Journal::on_confirmed(const Kernel& kernel, const Confirmation& confirmation,
                           const ModelChoices& models) {
  Batch batch(archive_);
  batch.put_confirmation(added(kernel.problem).record.context, kernel, confirmation, wall_time());
  record(batch, search_->on_confirmed(kernel, confirmation, models, wall_time()));
}

}  // namespace kevo
