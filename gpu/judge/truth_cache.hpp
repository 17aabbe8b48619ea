#pragma once

#include <list>
#include <string>

#include "gpu/judge/truth.hpp"

namespace kevo::gpu {

/// Truths cost many runs of the reference, so they are kept while they fit.
class TruthCache {
 public:
  /// Null if absent. Valid until the cache next shrinks.
  const Truth* find(const std::string& key) {
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->first != key) continue;
      entries_.splice(entries_.begin(), entries_, entry);
      return &entry->second;
    }
    return nullptr;
  }

  const Truth& add(const std::string& key, Truth truth) {
    return entries_.emplace_front(key, std::move(truth)).second;
  }

  void remove(const std::string& key) {
    entries_.remove_if([&](const auto& entry) { return entry.first == key; });
  }

  /// Drops the least recently used.
  void shrink_to(std::int64_t bytes) {
    entries_.remove_if([&](const auto& entry) { return (bytes -= entry.second.bytes()) < 0; });
  }

 private:
  std::list<std::pair<std::string, Truth>> entries_;
};

}  // namespace kevo::gpu
