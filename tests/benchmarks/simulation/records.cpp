#include "tests/benchmarks/simulation/records.hpp"

#include <fmt/format.h>

#include <limits>

namespace kevo::simulation {
namespace {

template <class Key, class Value>
std::optional<Value> look_up(const std::map<Key, Value>& table, const Key& key) {
  const auto found = table.find(key);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

Page page_of(const std::map<std::string, Id>& index, std::size_t limit, const std::string& after) {
  Page page;
  for (auto entry = index.upper_bound(after); entry != index.end() && page.next.empty(); ++entry) {
    page.ids.push_back(entry->second);
    if (page.ids.size() == limit) page.next = entry->first;
  }
  return page;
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

Page Records::newest_kernels(const std::string& problem, std::size_t limit,
                             const std::string& after) const {
  std::map<std::string, Id> index;
  for (const auto& [id, each] : kernels) {
    const Timestamp age = std::numeric_limits<Timestamp>::max() - each.created;
    if (each.problem == problem) index[fmt::format("{:020}/{}", age, id)] = id;
  }
  return page_of(index, limit, after);
}

Page Records::fastest_kernels(const std::string& problem, const Id& context, std::size_t limit,
                              const std::string& after) const {
  std::map<std::string, Id> index;
  for (const auto& [key, each] : judgements) {
    const auto& [where, id] = key;
    if (where != context || !each.measurement || kernels.at(id).problem != problem) continue;
    index[fmt::format("{:020.9f}/{}", each.measurement->time_ms, id)] = id;
  }
  return page_of(index, limit, after);
}

}  // namespace kevo::simulation
