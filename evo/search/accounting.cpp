// Tells the models' bandits what each reply cost and each kernel gained.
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

}  // namespace

void charge_for_reply(SearchState& state, const Prompt& prompt, const Reply& reply, Timestamp now) {
  state.search_of(prompt.problem).gains.spend(reply.usd, now);
  state.bandit_for(prompt.kind).charge(prompt.model, cost_of(prompt, reply));
}

void reward_for_gain(SearchState& state, const Kernel& kernel, const Idea& idea, double gain) {
  if (!idea.model.empty()) state.bandit_for(PromptKind::ideas).reward(idea.model, gain);
  if (kernel.model.empty()) return;
  const PromptKind role = kernel.repairs > 0 ? PromptKind::repair : PromptKind::code;
  state.bandit_for(role).reward(kernel.model, gain);
}

}  // namespace kevo
