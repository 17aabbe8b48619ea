// Turns a model's reply into ideas or a kernel.
#include "evo/replies/reply_parser.hpp"
#include "evo/search/history.hpp"
#include "evo/search/idea_similarity.hpp"
#include "evo/search/search_state.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_idea_length = 4000;

std::vector<ProposedIdea> proposals_in(const Reply& reply) {
  if (reply.ending == Ending::refused || reply.ending == Ending::failed) return {};
  std::vector<ProposedIdea> proposals = parse_ideas(reply.text);
  if (reply.ending == Ending::truncated && !proposals.empty()) proposals.pop_back();
  return proposals;
}

Step read_ideas(SearchState& state, const Prompt& prompt, const Reply& reply, const Models& models,
                Timestamp now) {
  ProblemSearch& search = state.search_of(prompt.problem);
  const PromptNotes notes = decode_notes(prompt.notes);
  const Kernel parent = state.parent(prompt.kernel);
  std::vector<Id> parents;
  if (!parent.idea.empty()) parents.push_back(parent.idea);

  History history = history_of(parent, search, state.archive);
  Step step;
  for (const ProposedIdea& proposal : proposals_in(reply)) {
    if (std::ssize(step.ideas) == state.settings.ideas) break;
    if (history.has_seen(proposal.text)) continue;
    const Idea idea{.id = state.new_id(prompt.problem, now),
                    .problem = prompt.problem,
                    .text = shortened(proposal.text, max_idea_length),
                    .category = proposal.category.value_or(guess_category(proposal.text)),
                    .model = prompt.model,
                    .prompt = prompt.id,
                    .parents = parents,
                    .parent_kernel = parent.id,
                    .operation = notes.operation,
                    .lineage = notes.lineage,
                    .island = prompt.island,
                    .created = now};
    history.tried.push_back(idea);
    ask_for_code(state, idea, models, now, step);
  }
  if (prompt.island < std::ssize(search.islands)) {
    const double unfilled = 1 - static_cast<double>(step.ideas.size()) / state.settings.ideas;
    Island& island = search.islands[prompt.island];
    island.steps_without_gain += unfilled;
    // A parent for which the model finds nothing new is worn out.
    if (step.empty()) island.count_child(source_id(parent));
  }
  search.barren_replies = step.empty() ? search.barren_replies + 1 : 0;
  search.last_barren = now;
  return step;
}

Kernel child_of(const Kernel& base, const std::string& source, const Prompt& prompt,
                Timestamp now) {
  const PromptNotes notes = decode_notes(prompt.notes);
  // A repair may well be a change of the defaults, so the values that failed are not kept.
  const KnobValues inherited = notes.mending ? KnobValues{} : base.candidate.knobs;
  Kernel child = make_kernel(prompt.problem, source, Origin::model, now, inherited);
  child.model = prompt.model;
  if (!base.id.empty()) child.parents = {base.id};
  child.idea = prompt.idea;
  child.prompt = prompt.id;
  child.island = prompt.island;
  child.generation = base.generation + (notes.mending ? 0 : 1);
  child.repairs = notes.repairs;
  return child;
}

/// For an implementation that never reaches the judge.
void count_attempt(const SearchState& state, const Prompt& prompt, bool failed, Step& step) {
  std::optional<Idea> idea = state.archive.idea(prompt.idea);
  if (!idea) return;
  ++idea->attempts;
  if (failed) ++idea->failures;
  step.ideas.push_back(std::move(*idea));
}

Step end_branch(SearchState& state, const Prompt& prompt, const Reply& reply) {
  ProblemSearch& search = state.search_of(prompt.problem);
  if (prompt.island < std::ssize(search.islands)) {
    search.islands[prompt.island].steps_without_gain +=
        1.0 / (state.settings.ideas * state.settings.branches);
  }
  std::optional<Idea> idea = state.archive.idea(prompt.idea);
  if (!idea) return {};
  // Or else an idea that was given up with no kernel would seem to be on trial for ever.
  if (idea->attempts == 0) idea->attempts = idea->failures = 1;
  add_lesson(*idea, reply.text);
  return {.ideas = {std::move(*idea)}};
}

Step read_code(SearchState& state, const Prompt& prompt, const Reply& reply, const Models& models,
               Timestamp now) {
  ProblemSearch& search = state.search_of(prompt.problem);
  Step step;
  if (reply.ending == Ending::failed || reply.ending == Ending::refused) {
    // That says nothing of the idea, so an untried one may be proposed again.
    const std::optional<Idea> idea = state.archive.idea(prompt.idea);
    if (idea && idea->attempts == 0) {
      std::erase_if(search.trials, [&](const IdeaTrial& trial) { return trial.idea == idea->id; });
    }
    return step;
  }
  if (prompt.tool_use != ToolUse::none) return end_branch(state, prompt, reply);
  const Kernel base = state.parent(prompt.kernel);
  ParsedCode code = parse_code(reply.text, base.candidate.source, search.target);
  if (reply.ending == Ending::truncated) {
    code = {.fault = "It was cut off at the length limit. Think less and write shorter code."};
  }
  if (code.source.empty()) {
    count_attempt(state, prompt, true, step);
    ask_to_repair_reply(state, prompt, reply, code.fault, models, now, step);
    return step;
  }
  Kernel child = child_of(base, code.source, prompt, now);
  if (const auto known = state.archive.standing(search.context, child.id)) {
    count_attempt(state, prompt, known->verdict != Verdict::ok, step);
  } else {
    step.jobs.push_back({std::move(child)});
  }
  return step;
}

}  // namespace

Step handle_reply(SearchState& state, const Prompt& prompt, const Reply& reply,
                  const Models& models, Timestamp now) {
  charge_for_reply(state, prompt, reply, now);
  return prompt.kind == PromptKind::ideas ? read_ideas(state, prompt, reply, models, now)
                                          : read_code(state, prompt, reply, models, now);
}

}  // namespace kevo
