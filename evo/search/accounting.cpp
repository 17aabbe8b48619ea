// Tells the bandits what each reply cost and each kernel gained. A repair is charged to the
// operation, category and island that needed it.
#include "evo/search/workshop.hpp"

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

void charge_for_reply(Workshop& shop, const Prompt& prompt, const Reply& reply) {
  Campaign& campaign = shop.campaign(prompt.problem);
  const double cost = cost_of(prompt, reply);
  shop.saved.problems.charge(prompt.problem, cost);
  shop.saved.models[arm_of(prompt.kind)].charge(prompt.model, cost);
  campaign.island_effort.charge(std::to_string(prompt.island), cost);
  campaign.operations.charge(arm_of(decode_notes(prompt.notes).operation), cost);
  if (prompt.idea.empty()) return;
  if (const auto idea = shop.memory.idea(prompt.idea)) {
    campaign.categories.charge(arm_of(idea->category), cost);
  }
}

void reward_for_gain(Workshop& shop, const Kernel& kernel, const Idea& idea, double gain) {
  Campaign& campaign = shop.campaign(kernel.problem);
  shop.saved.problems.reward(kernel.problem, gain);
  campaign.island_effort.reward(std::to_string(idea.island), gain);
  campaign.operations.reward(arm_of(idea.operation), gain);
  campaign.categories.reward(arm_of(idea.category), gain);
  if (!idea.model.empty()) shop.saved.models[arm_of(PromptKind::ideas)].reward(idea.model, gain);
  if (kernel.model.empty()) return;
  const PromptKind role = kernel.repairs > 0 ? PromptKind::repair : PromptKind::code;
  shop.saved.models[arm_of(role)].reward(kernel.model, gain);
}

}  // namespace kevo
