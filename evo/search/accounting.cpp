// Tells the bandits what each reply cost and each kernel gained. A repair is charged to the
// operation, category and island that needed it.
#include "evo/search/search_state.hpp"

namespace kevo {
namespace {

/// Free replies still take time, so their tokens are given a small price.
constexpr double nominal_usd_per_token = 1e-6;

double cost_of(const Prompt& prompt, const Reply& reply) {
  if (reply.usd > 0) return reply.usd;
  std::int64_t tokens = reply.input_tokens + reply.output_tokens;
  if (tokens <= 0) tokens = estimate_tokens(prompt.text()) + estimate_tokens(reply.text);
  return nominal_usd_per_token * static_cast<double>(tokens);
}

template <NamedEnum E>
std::string arm_of(E value) {
  return std::string(name_of(value));
}

}  // namespace

void charge_for_reply(SearchState& state, const Prompt& prompt, const Reply& reply, Timestamp now) {
  ProblemSearch& search = state.search_of(prompt.problem);
  search.gains.spend(reply.usd, now);
  const double cost = cost_of(prompt, reply);
  state.saved.problems.charge(prompt.problem, cost);
  state.saved.models[arm_of(prompt.kind)].charge(prompt.model, cost);
  search.island_effort.charge(std::to_string(prompt.island), cost);
  search.operations.charge(arm_of(decode_notes(prompt.notes).operation), cost);
  if (prompt.idea.empty()) return;
  if (const auto idea = state.archive.idea(prompt.idea)) {
    search.categories.charge(arm_of(idea->category), cost);
  }
}

void reward_for_gain(SearchState& state, const Kernel& kernel, const Idea& idea, double gain) {
  ProblemSearch& search = state.search_of(kernel.problem);
  state.saved.problems.reward(kernel.problem, gain);
  search.island_effort.reward(std::to_string(idea.island), gain);
  search.operations.reward(arm_of(idea.operation), gain);
  search.categories.reward(arm_of(idea.category), gain);
  if (!idea.model.empty()) state.saved.models[arm_of(PromptKind::ideas)].reward(idea.model, gain);
  if (kernel.model.empty()) return;
  const PromptKind role = kernel.repairs > 0 ? PromptKind::repair : PromptKind::code;
  state.saved.models[arm_of(role)].reward(kernel.model, gain);
}

}  // namespace kevo
