// Chooses the dataset's rows from the kernels' summaries.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "daemon/reporting/dataset.hpp"

namespace kevo::dataset {
namespace {

struct Entry {
  const KernelSummary* kernel;
  const Standing* standing;

  bool right() const { return standing->verdict == Verdict::ok; }
};

const Standing* standing_of(const KernelSummary& kernel, const Id& present_context) {
  const Standing* present = kernel.in(present_context);
  return present != nullptr || kernel.standings.empty() ? present : &kernel.standings.front();
}

bool passes(const Entry& entry, const api::DatasetRequest& selection) {
  const KernelFilter filter = kernel_filter(selection.filter, entry.standing->context);
  return entry.standing->verdict != Verdict::evaluator_error && filter.passes(*entry.kernel);
}

std::vector<api::DatasetPick> pick_kernels(const std::vector<Entry>& entries,
                                           const std::vector<KernelSummary>& kernels,
                                           std::optional<double> min_gain) {
  std::unordered_map<std::string_view, const KernelSummary*> by_id;
  for (const KernelSummary& kernel : kernels) by_id[kernel.id] = &kernel;
  const auto gains_enough = [&](const Entry& entry) {
    if (!entry.right() || entry.kernel->parents.empty()) return false;
    const auto parent = by_id.find(entry.kernel->parents[0]);
    if (parent == by_id.end()) return false;
    const Standing* before = parent->second->in(entry.standing->context);
    return before != nullptr && before->time_ms > 0 &&
           before->time_ms >= *min_gain * entry.standing->time_ms;
  };
  std::vector<api::DatasetPick> picks;
  for (const Entry& entry : entries) {
    if (!min_gain || gains_enough(entry))
      picks.push_back({entry.standing->context, entry.kernel->id});
  }
  return picks;
}

/// A knob variant's sibling differs only in knobs, so those are paired only on request. Of the
/// kernels with no parent, only a model's are siblings: they all port the problem's definition.
bool has_siblings(const KernelSummary& kernel, const api::DatasetRequest& selection) {
  if (kernel.origin == Origin::tuner) return selection.filter.origin == Origin::tuner;
  return !kernel.parents.empty() || kernel.origin == Origin::model;
}

/// Each kernel meets only its fastest sibling, so that the pairs grow no faster than the kernels.
std::vector<api::DatasetPick> pick_pairs(std::vector<Entry> entries,
                                         const api::DatasetRequest& selection) {
  std::erase_if(entries, [&](const Entry& one) { return !has_siblings(*one.kernel, selection); });
  const auto family_of = [](const Entry& entry) {
    const std::vector<Id>& parents = entry.kernel->parents;
    return std::pair(entry.standing->context, parents.empty() ? Id() : parents[0]);
  };
  std::map<std::pair<Id, Id>, Entry> fastest;
  for (const Entry& entry : entries) {
    if (!entry.right()) continue;
    Entry& best = fastest.try_emplace(family_of(entry), entry).first->second;
    if (entry.standing->time_ms < best.standing->time_ms) best = entry;
  }
  std::vector<api::DatasetPick> picks;
  for (const Entry& entry : entries) {
    const auto best = fastest.find(family_of(entry));
    if (best == fastest.end() || best->second.kernel == entry.kernel) continue;
    const double gain = entry.standing->time_ms / best->second.standing->time_ms;
    if (selection.min_gain && (!entry.right() || gain < *selection.min_gain)) continue;
    picks.push_back({entry.standing->context, entry.kernel->id, best->second.kernel->id});
  }
  return picks;
}

}  // namespace

KernelFilter kernel_filter(const api::Filter& filter, const Id& context) {
  return {.context = context,
          .verdict = filter.verdict,
          .origin = filter.origin,
          .model = filter.model,
          .since = filter.since};
}

std::vector<api::DatasetPick> pick_rows(const Archive& archive, const ProblemRecord& record,
                                        const api::DatasetRequest& selection) {
  std::vector<KernelSummary> kernels;
  archive.scan_kernels(record.name, 0, [&](const KernelSummary& one) { kernels.push_back(one); });
  std::ranges::reverse(kernels);
  std::vector<Entry> entries;
  for (const KernelSummary& kernel : kernels) {
    const Entry entry{&kernel, standing_of(kernel, record.context)};
    if (entry.standing == nullptr || entry.standing->banned) continue;
    if (passes(entry, selection)) entries.push_back(entry);
  }
  return selection.pairs ? pick_pairs(std::move(entries), selection)
                         : pick_kernels(entries, kernels, selection.min_gain);
}

}  // namespace kevo::dataset
