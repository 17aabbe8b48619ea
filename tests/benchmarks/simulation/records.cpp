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
  for (const Job& job : step.jobs) kernels.try_emplace(job.kernel.id, job.kernel);
  for (const Idea& each : step.ideas) ideas[each.id] = each;
}

std::optional<Kernel> Records::kernel(const Id& id) const {
  return look_up(kernels, id);
}

std::optional<Idea> Records::idea(const Id& id) const {
  return look_up(ideas, id);
}

void Records::confirm(const Id& context, const Kernel& kernel, const Confirmation& confirmation) {
  const Id rival = standings({}, context)->fastest();
  tables.at(context)->apply({.purpose = Purpose::confirm,
                             .confirmation = confirmation,
                             .rival = rival,
                             .context = context,
                             .kernel = kernel.id,
                             .source = source_id(kernel),
                             .judge_version = judge_version});
}

std::optional<Judgement> Records::standing(const Id& context, const Id& kernel) const {
  std::optional<Judgement> screening = look_up(judgements, {context, kernel});
  if (!screening || standings({}, context)->revision() == 0) return screening;
  return tables.at(context)->objection(kernel, source_id(kernels.at(kernel))).value_or(*screening);
}

std::shared_ptr<const Standings> Records::standings(const std::string& /*problem*/,
                                                    const Id& context) const {
  std::shared_ptr<Standings>& table = tables[context];
  if (!table) table = std::make_shared<Standings>(Id(), context);
  return table;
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
    if (where != context || kernels.at(id).problem != problem) continue;
    if (standing(context, id)->verdict != Verdict::ok || !each.duplicate_of.empty()) continue;
    index[fmt::format("{:020.9f}/{}", each.measurement->time_ms, id)] = id;
  }
  return page_of(index, limit, after);
}

}  // namespace kevo::simulation
