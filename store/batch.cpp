#include "store/batch.hpp"

#include "store/decode.hpp"
#include "store/indexes.hpp"
#include "store/keys.hpp"

namespace kevo {
namespace {

/// An implementation counts once in each row, whichever of its tries got there.
void count_in_funnel(Counters& counters, const Ticket& ticket, const Judgement& judgement) {
  if (!ticket.repairs || *ticket.repairs > 1) return;
  const bool first_try = *ticket.repairs == 0;
  if (compiled(judgement) && !ticket.compiled) {
    ++counters.compiled_within_one_repair;
    if (first_try) ++counters.compiled_first_try;
  }
  if (judgement.verdict == Verdict::ok) {
    ++counters.verified_within_one_repair;
    if (first_try) ++counters.verified_first_try;
  }
}

std::int64_t& verdict_count(Counters& counters, const Judgement& judgement) {
  return counters.verdicts[std::string(name_of(judgement.verdict))];
}

}  // namespace

bool compiled(const Judgement& judgement) {
  if (judgement.verdict == Verdict::forbidden) return !judgement.code_hash.empty();
  return judgement.verdict != Verdict::compile_error &&
         (judgement.verdict != Verdict::timeout || !judgement.code_hash.empty());
}

void Batch::put_problem(const ProblemRecord& record, const Problem& problem) {
  writes_[keys::problem(record.name)] = to_text(record);
  writes_[keys::context(record.name, record.context)] = to_text(record);
  writes_[keys::version(record.name, record.version)] = to_text(problem);
}

void Batch::put_idea(const Idea& idea) {
  if (const auto earlier = decode<Idea>(get(keys::idea(idea.id)))) {
    writes_[indexes::rank_key(*earlier)] = std::nullopt;
  } else {
    ++counters(idea.problem).ideas;
  }
  writes_[keys::idea(idea.id)] = to_text(idea);
  writes_[indexes::rank_key(idea)] = idea.id;
}

void Batch::put_search_state(std::string state) {
  writes_[keys::search] = std::move(state);
}

PendingKernel Batch::queue_kernel(const Kernel& kernel, const Ticket& ticket) {
  PendingKernel pending{.sequence = next_sequence(), .kernel = kernel, .ticket = ticket};
  PendingKernel stored = pending;
  stored.kernel.candidate.source = put_text(kernel.candidate.source);
  writes_[keys::pending_kernel(keys::rising(pending.sequence))] = to_text(stored);

  if (!get(keys::kernel(kernel.id))) put_kernel(stored.kernel, pending.sequence, false);
  return pending;
}

void Batch::put_kernel(const Kernel& stored, std::uint64_t sequence, bool loaded) {
  writes_[keys::kernel(stored.id)] = to_text(stored);
  writes_[keys::newest(stored.problem, keys::falling(sequence))] = stored.id;
  writes_[indexes::outline_key(stored)] = row_of(indexes::outline_of(stored, loaded));
  for (const Id& parent : stored.parents) writes_[keys::child(parent, stored.id)] = stored.id;
  ++counters(stored.problem).kernels;
}

void Batch::put_standing(const Id& context, const Id& kernel, const Judgement& first,
                         const std::optional<Confirmation>& confirmation) {
  const auto stored = decode<Kernel>(get(keys::kernel(kernel)));
  if (!stored) throw Error("the archive is damaged: it has lost the kernel " + kernel);
  const std::string key = indexes::outline_key(*stored);
  KernelOutline outline = outline_from(get(key).value_or(""));
  indexes::set_standing(outline, context, first, confirmation);
  writes_[key] = row_of(outline);
}

void Batch::put_prompt(const Prompt& prompt) {
  Prompt stored = prompt;
  stored.stable = put_text(prompt.stable);
  writes_[keys::prompt(prompt.id)] = to_text(stored);
}

OpenPrompt Batch::open_prompt(const Prompt& prompt, const Ticket& ticket) {
  put_prompt(prompt);
  OpenPrompt open{.sequence = next_sequence(),
                  .id = prompt.id,
                  .problem = prompt.problem,
                  .kind = prompt.kind,
                  .model = prompt.model,
                  .ticket = ticket};
  writes_[keys::open_prompt(keys::rising(open.sequence))] = to_text(open);
  return open;
}

void Batch::put_judgement(const Id& context, const PendingKernel& pending,
                          const Judgement& judgement) {
  put_verdict(context, pending.kernel, judgement);
  dequeue(pending, judgement);
}

void Batch::dequeue(const PendingKernel& pending, const Judgement& judgement) {
  writes_[keys::pending_kernel(keys::rising(pending.sequence))] = std::nullopt;
  count_in_funnel(counters(pending.kernel.problem), pending.ticket, judgement);
}

void Batch::put_verdict(const Id& context, const Kernel& kernel, const Judgement& judgement) {
  Counters& counts = counters(kernel.problem);
  if (get(keys::judgement(context, kernel.id))) return;

  writes_[keys::judgement(context, kernel.id)] = to_text(judgement);
  put_standing(context, kernel.id, judgement, std::nullopt);
  ++verdict_count(counts, judgement);
  if (!judgement.duplicate_of.empty()) {
    ++counts.duplicates;
    return;
  }
  const std::string code_key = keys::code(context, judgement.code_hash);
  if (!judgement.code_hash.empty() && !get(code_key)) writes_[code_key] = kernel.id;
  if (judgement.measurement) {
    const double time_ms = judgement.measurement->time_ms;
    writes_[indexes::rank_key(kernel.problem, context, kernel.id, time_ms)] = kernel.id;
  }
}

void Batch::put_confirmation(const Id& context, const Kernel& kernel,
                             const Confirmation& confirmation, Timestamp now) {
  writes_[keys::confirmation(context, kernel.id)] = to_text(confirmation);
  Counters& counts = counters(kernel.problem);
  if (confirmation.crowned) {
    writes_[keys::champion(kernel.problem, context, keys::falling(next_sequence()))] =
        to_text(Crowning{.kernel = kernel.id, .when = now});
    ++counts.champions;
  }

  const auto first = decode<Judgement>(get(keys::judgement(context, kernel.id)));
  if (first) put_standing(context, kernel.id, *first, confirmation);
  if (confirmation.judgement.verdict != Verdict::ok && first && first->measurement) {
    const double time_ms = first->measurement->time_ms;
    writes_[indexes::rank_key(kernel.problem, context, kernel.id, time_ms)] = std::nullopt;
    // Whichever twin was judged first, later ones must copy the rejection.
    if (!first->code_hash.empty()) writes_[keys::code(context, first->code_hash)] = kernel.id;
    --verdict_count(counts, *first);
    ++verdict_count(counts, confirmation.judgement);
  }
}

void Batch::put_reply(const Reply& reply) {
  if (const auto prompt = decode<Prompt>(get(keys::prompt(reply.prompt)))) {
    if (const auto earlier = decode<Reply>(get(keys::reply(reply.prompt)))) {
      writes_[indexes::cost_key(*prompt, *earlier)] = std::nullopt;
    }
    writes_[indexes::cost_key(*prompt, reply)] = row_of(indexes::cost_of(*prompt, reply));
  }
  writes_[keys::reply(reply.prompt)] = to_text(reply);
}

void Batch::close_prompt(const OpenPrompt& prompt, Ending ending) {
  writes_[keys::open_prompt(keys::rising(prompt.sequence))] = std::nullopt;
  if (ending == Ending::failed) return;  // the call failed: no model wrote anything
  if (prompt.kind == PromptKind::code) ++counters(prompt.problem).code_replies;
  if (prompt.kind == PromptKind::repair) ++counters(prompt.problem).repair_replies;
}

bool Batch::load_kernel(const Kernel& kernel, const std::string& label) {
  if (get(keys::kernel(kernel.id))) return false;
  Kernel stored = kernel;
  stored.candidate.source = put_text(kernel.candidate.source);
  put_kernel(stored, next_sequence(), true);
  writes_[keys::loaded(kernel.id)] = label;
  return true;
}

void Batch::load_idea(const Idea& idea, const std::string& label) {
  writes_[keys::idea(idea.id)] = to_text(idea);
  writes_[indexes::rank_key(idea)] = idea.id;
  writes_[keys::loaded(idea.id)] = label;
}

void Batch::load_prompt(const Prompt& prompt, const std::optional<Reply>& reply,
                        const std::string& label) {
  put_prompt(prompt);
  if (reply) writes_[keys::reply(prompt.id)] = to_text(*reply);
  writes_[keys::loaded(prompt.id)] = label;
}

void Batch::await_judge(const Kernel& kernel, std::uint64_t rank) {
  writes_[keys::loaded_kernel(kernel.problem, keys::rising(rank) + '/' + kernel.id)] = kernel.id;
}

void Batch::end_wait(const std::string& problem, const std::string& place) {
  writes_[keys::loaded_kernel(problem, place)] = std::nullopt;
}

void Batch::commit(Database::Sync sync) {
  for (const auto& [problem, counts] : counters_)
    writes_[keys::counters(problem)] = to_text(counts);
  archive_.database().write(writes_, sync);
  writes_.clear();
  counters_.clear();
}

std::optional<std::string> Batch::get(const std::string& key) const {
  const auto written = writes_.find(key);
  return written != writes_.end() ? written->second : archive_.database().get(key);
}

std::uint64_t Batch::next_sequence() {
  const std::uint64_t next = decode<std::uint64_t>(get(keys::sequence)).value_or(0) + 1;
  writes_[keys::sequence] = std::to_string(next);
  return next;
}

Id Batch::put_text(const std::string& text) {
  Id hash = id_of({text});
  if (!get(keys::text(hash))) writes_[keys::text(hash)] = text;
  return hash;
}

Counters& Batch::counters(const std::string& problem) {
  const auto found = counters_.find(problem);
  if (found != counters_.end()) return found->second;
  return counters_[problem] = archive_.counters(problem);
}

}  // namespace kevo
