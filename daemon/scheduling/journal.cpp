#include "daemon/scheduling/journal.hpp"

#include <fmt/format.h>

#include "evo/vocabulary/error.hpp"

namespace kevo {
namespace {

Step enter_into(Search& search, const ProblemRecord& record, const Problem& problem) {
  const auto seeds = record.seeds ? std::nullopt : std::optional(false);
  return search.enter(problem, record.assessment, wall_time(), seeds);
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
  }
  for (const PendingKernel& pending : archive_.pending_kernels()) {
    pending_[pending.sequence] = pending;
  }
  for (const OpenPrompt& open : archive_.open_prompts()) prompts_[open.sequence] = open;
  restart_search();
}

void Journal::reconfigure(SearchSettings settings, Files templates) {
  settle();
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

void Journal::settle() {}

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
    Step step = enter_into(*search, added.record, *added.problem);
    if (!step.empty()) steps.push_back(std::move(step));
  }
  search_ = std::move(search);
  return steps;
}

void Journal::record(Batch& batch, const Step& step, const Cause& cause) {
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
    batch.put_search_state(search_->save());
    batch.commit();
  } catch (const std::exception&) {
    load_search();  // it has taken a step that the archive never saw
    throw;
  }
  for (const PendingKernel& pending : queued) pending_[pending.sequence] = pending;
  for (const OpenPrompt& open : opened) prompts_[open.sequence] = open;
}

void Journal::enter(const ProblemRecord& entry, const Problem& problem) {
  Batch batch(archive_);
  batch.put_problem(entry, problem);
  record(batch, enter_into(*search_, entry, problem));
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

bool Journal::tune(const ProblemNames& problems) {
  const Step step = search_->tune(problems, wall_time());
  if (step.empty()) return false;
  Batch batch(archive_);
  record(batch, step);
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
  Batch batch(archive_);
  batch.put_judgement(added(pending.kernel.problem).record.context, pending, judgement);
  record(batch, search_->on_judged(pending.kernel, judgement, models, wall_time()),
         {.of_kernels = ticket, .of_prompts = ticket});
  pending_.erase(std::uint64_t{pending.sequence});
}

void Journal::on_confirmed(const Kernel& kernel, const Confirmation& confirmation,
                           const ModelChoices& models) {
  Batch batch(archive_);
  batch.put_confirmation(added(kernel.problem).record.context, kernel, confirmation, wall_time());
  record(batch, search_->on_confirmed(kernel, confirmation, models, wall_time()));
}

}  // namespace kevo
