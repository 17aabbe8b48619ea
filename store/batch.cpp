#include "store/batch.hpp"

#include <utility>
#include "evo/types/headers.hpp"

#include "store/decode.hpp"
#include "store/indexes.hpp"
#include "store/keys.hpp"

namespace kevo {
namespace {

/// An implementation counts once in each row, whichever of its tries got there.
void count_in_funnel(Counters& counters, const Provenance& provenance, const Judgement& judgement) {
  if (!provenance.repairs || *provenance.repairs > 1) return;
  const bool first_try = *provenance.repairs == 0;
  if (compiled(judgement) && !provenance.compiled) {
    ++counters.compiled_within_one_repair;
    if (first_try) ++counters.compiled_first_try;
  }
  if (judgement.verdict == Verdict::ok) {
    ++counters.verified_within_one_repair;
    if (first_try) ++counters.verified_first_try;
  }
}

/// Screenings are most of the archive, so they leave out what is empty or is in their key.
std::string screening_text(const Evidence& evidence) {
  Json stored = evidence;
  for (const char* member : {"context", "kernel", "confirmation", "rival", "note"}) {
    stored.erase(member);
  }
  return to_text(stored);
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
    ++counters(keys::counters(idea.problem)).ideas;
  }
  writes_[keys::idea(idea.id)] = to_text(idea);
  writes_[indexes::rank_key(idea)] = idea.id;
}

void Batch::put_search_state(std::string state) {
  writes_[keys::search] = std::move(state);
}

QueuedJob Batch::queue_job(const Kernel& kernel, Purpose purpose, const Provenance& provenance) {
  QueuedJob job{next_sequence(), kernel, purpose, provenance};
  QueuedJob stored = job;
  stored.kernel.candidate.source = put_text(kernel.candidate.source);
  writes_[keys::job(keys::rising(job.sequence))] = to_text(stored);
  if (!get(keys::kernel(kernel.id))) put_kernel(stored.kernel, job.sequence, false);
  return job;
}

void Batch::keep_kernel(const Kernel& kernel) {
  if (get(keys::kernel(kernel.id))) return;
  Kernel stored = kernel;
  stored.candidate.source = put_text(kernel.candidate.source);
  put_kernel(stored, next_sequence(), false);
}

void Batch::put_kernel(const Kernel& stored, std::uint64_t sequence, bool loaded) {
  writes_[keys::kernel(stored.id)] = to_text(stored);
  writes_[keys::newest(stored.problem, keys::falling(sequence))] = stored.id;
  writes_[indexes::summary_key(stored)] = row_of(indexes::summary_of(stored, loaded));
  for (const Id& parent : stored.parents) writes_[keys::child(parent, stored.id)] = stored.id;
  ++counters(keys::counters(stored.problem)).kernels;
}

void Batch::put_prompt(const Prompt& prompt) {
  Prompt stored = prompt;
  stored.stable = put_text(prompt.stable);
  writes_[keys::prompt(prompt.id)] = to_text(stored);
}

OpenPrompt Batch::open_prompt(const Prompt& prompt, const Id& version,
                              const Provenance& provenance) {
  put_prompt(prompt);
  OpenPrompt open{.sequence = next_sequence(),
                  .id = prompt.id,
                  .problem = prompt.problem,
                  .version = version,
                  .kind = prompt.kind,
                  .model = prompt.model,
                  .provenance = provenance,
                  .tool_use = prompt.tool_use};
  writes_[keys::open_prompt(keys::rising(open.sequence))] = to_text(open);
  return open;
}

void Batch::finish_job(const QueuedJob& job, const Judgement& judgement) {
  writes_[keys::job(keys::rising(job.sequence))] = std::nullopt;
  if (!job.provenance.repairs) return;
  count_in_funnel(counters(keys::counters(job.kernel.problem)), job.provenance, judgement);
}

void Batch::put_evidence(const ProblemRecord& record, const Kernel& kernel, Evidence evidence) {
  const auto stored = decode<Kernel>(get(keys::kernel(kernel.id)));
  if (!stored) throw Error("the archive is damaged: it has lost the kernel " + kernel.id);
  if (evidence.failed() && evidence.outcome()->verdict == Verdict::evaluator_error) {
    throw Error("the judge's own failure is no evidence: " + evidence.outcome()->reason);
  }
  evidence.problem = record.name;
  evidence.version = record.version;
  evidence.context = record.context;
  evidence.kernel = kernel.id;
  evidence.source = stored->candidate.source;
  evidence.judge_version = judge_version;
  evidence.library_version = library_version_for(get(keys::text(evidence.source)).value_or(""));
  evidence.baseline_version = baseline_version(record.validation);
  if (!is_screening(evidence.purpose)) return append_history(evidence);

  append_screening(evidence, indexes::summary_key(*stored));
  // A champion from before a driver upgrade, say, whose exports are still in use.
  if (evidence.judgement->verdict == Verdict::wrong &&
      archive_.standings(record)->has_served(kernel.id)) {
    append_history(evidence);
  }
}

void Batch::append_history(const Evidence& evidence) {
  const std::string place = keys::rising(next_sequence()) + '/' + evidence.kernel;
  ++counters(keys::counters(evidence.problem)).history;
  has_history_ = true;
  writes_[keys::history(evidence.problem, place)] = to_text(evidence);
}

void Batch::append_screening(const Evidence& evidence, const std::string& summary_key) {
  const Id& context = evidence.context;
  const Judgement& judgement = evidence.judgement.value();
  KernelSummary summary = summary_from(get(summary_key).value_or(""));
  const Standing* earlier = summary.in(context);
  if (earlier != nullptr && earlier->verdict == Verdict::ok) return;

  int attempt = 0;
  while (earlier != nullptr && get(keys::screening(context, evidence.kernel, attempt))) ++attempt;
  writes_[keys::screening(context, evidence.kernel, attempt)] = screening_text(evidence);

  Counters& counts = counters(keys::verdict_counts(evidence.problem, context));
  if (earlier != nullptr) indexes::count(counts, *earlier, -1);
  indexes::set_standing(summary, context, judgement);
  indexes::count(counts, *summary.in(context), 1);
  writes_[summary_key] = row_of(summary);

  if (!judgement.duplicate_of.empty()) return;
  if (!judgement.code_hash.empty()) {
    writes_[keys::code(context, judgement.code_hash)] = evidence.kernel;
  }
  if (judgement.measurement) {
    const double time_ms = judgement.measurement->time_ms;
    writes_[indexes::rank_key(evidence.problem, context, evidence.kernel, time_ms)] =
        evidence.kernel;
  }
}

void Batch::put_reply(const Reply& reply) {
  if (const auto prompt = decode<Prompt>(get(keys::prompt(reply.prompt)))) {
    if (const auto earlier = decode<Reply>(get(indexes::reply_key(reply)))) {
      writes_[indexes::cost_key(*prompt, *earlier)] = std::nullopt;
    }
    writes_[indexes::cost_key(*prompt, reply)] = row_of(indexes::cost_of(*prompt, reply));
  }
  writes_[indexes::reply_key(reply)] = to_text(reply);
}

void Batch::close_prompt(const OpenPrompt& prompt, Ending ending) {
  writes_[keys::open_prompt(keys::rising(prompt.sequence))] = std::nullopt;
  if (ending == Ending::failed) return;  // the call failed: no model wrote anything
  if (prompt.kind == PromptKind::code) ++counters(keys::counters(prompt.problem)).code_replies;
  if (prompt.kind == PromptKind::repair) ++counters(keys::counters(prompt.problem)).repair_replies;
}

void Batch::count_branch(const std::string& problem, const std::vector<Judgement>& tries) {
  Provenance so_far{.repairs = 0};
  for (const Judgement& judgement : tries) {
    count_in_funnel(counters(keys::counters(problem)), so_far, judgement);
    if (judgement.verdict == Verdict::ok) return;
    so_far = {.repairs = 1, .compiled = so_far.compiled || compiled(judgement)};
  }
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

void Batch::load_prompt(const Prompt& prompt, const std::vector<Reply>& replies,
                        const std::string& label) {
  put_prompt(prompt);
  for (const Reply& reply : replies) writes_[indexes::reply_key(reply)] = to_text(reply);
  writes_[keys::loaded(prompt.id)] = label;
}

void Batch::await_judge(const Kernel& kernel, std::uint64_t rank) {
  writes_[keys::loaded_kernel(kernel.problem, keys::rising(rank) + '/' + kernel.id)] = kernel.id;
}

void Batch::end_wait(const std::string& problem, const std::string& place) {
  writes_[keys::loaded_kernel(problem, place)] = std::nullopt;
}

void Batch::commit(Database::Sync sync) {
  for (const auto& [key, counts] : counters_) writes_[key] = to_text(counts);
  archive_.database().write(writes_, sync);
  if (std::exchange(has_history_, false)) ++archive_.history_commits_;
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

Counters& Batch::counters(const std::string& key) {
  const auto found = counters_.find(key);
  if (found != counters_.end()) return found->second;
  return counters_[key] = decode<Counters>(get(key)).value_or(Counters{});
}

}  // namespace kevo
