#include "store/indexes.hpp"

#include <algorithm>

#include "store/keys.hpp"

namespace kevo::indexes {

std::string rank_key(const Idea& idea) {
  return keys::best_idea(idea.problem,
                         keys::falling(keys::bits_of(idea.gain.value_or(0))) + '/' + idea.id);
}

std::string rank_key(const std::string& problem, const Id& context, const Id& kernel,
                     double time_ms) {
  return keys::fastest(problem, context, keys::rising(keys::bits_of(time_ms)) + '/' + kernel);
}

std::string summary_key(const Kernel& kernel) {
  return keys::summary(kernel.problem, keys::falling(kernel.created) + '/' + kernel.id);
}

std::string reply_key(const Reply& reply) {
  return reply.turn == 0 ? keys::reply(reply.prompt)
                         : keys::turn(reply.prompt, keys::rising(reply.turn));
}

std::string cost_key(const Prompt& prompt, const Reply& reply) {
  const std::string turn = reply.turn == 0 ? "" : '/' + keys::rising(reply.turn);
  return keys::cost(prompt.problem, keys::rising(reply.created) + '/' + prompt.id + turn);
}

KernelSummary summary_of(const Kernel& stored, bool loaded) {
  return {.id = stored.id,
          .source = stored.candidate.source,
          .origin = stored.origin,
          .model = stored.model,
          .parents = stored.parents,
          .idea = stored.idea,
          .prompt = stored.prompt,
          .island = stored.island,
          .generation = stored.generation,
          .repairs = stored.repairs,
          .created = stored.created,
          .loaded = loaded};
}

ReplyCost cost_of(const Prompt& prompt, const Reply& reply) {
  return {.prompt = prompt.id,
          .kind = prompt.kind,
          .model = reply.model,
          .ending = reply.ending,
          .input_tokens = reply.input_tokens,
          .output_tokens = reply.output_tokens,
          .usd = reply.usd,
          .created = reply.created};
}

void set_standing(KernelSummary& kernel, const Id& context, const Judgement& screening) {
  Standing standing{.context = context,
                    .verdict = screening.verdict,
                    .family = screening.family,
                    .duplicate = !screening.duplicate_of.empty(),
                    .time_ms = screening.measurement ? screening.measurement->time_ms : 0};
  std::erase_if(kernel.standings, [&](const Standing& other) { return other.context == context; });
  const auto place = std::ranges::upper_bound(kernel.standings, context, {}, &Standing::context);
  kernel.standings.insert(place, std::move(standing));
}

void count(Counters& counters, const Standing& standing, int change) {
  counters.verdicts[std::string(name_of(standing.verdict))] += change;
  if (standing.duplicate) counters.duplicates += change;
}

}  // namespace kevo::indexes
