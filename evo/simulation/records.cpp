#include "evo/simulation/records.hpp"

namespace kevo::simulation {
namespace {

template <class Key, class Value>
std::optional<Value> look_up(const std::map<Key, Value>& table, const Key& key) {
  const auto found = table.find(key);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

void Records::keep(const Step& step) {
  for (const Kernel& each : step.kernels) kernels.try_emplace(each.id, each);
  for (const Idea& each : step.ideas) ideas[each.id] = each;
}

std::optional<Kernel> Records::kernel(const Id& id) const {
  return look_up(kernels, id);
}

std::optional<Idea> Records::idea(const Id& id) const {
  return look_up(ideas, id);
}

std::optional<Judgement> Records::judgement(const Id& context, const Id& kernel) const {
  return look_up(judgements, {context, kernel});
}

}  // namespace kevo::simulation
