#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace kevo {

/// Appends to a list that forgets its oldest items, which keeps the saved state bounded.
template <class T>
void remember(std::vector<T>& list, T item, std::size_t capacity) {
  list.push_back(std::move(item));
  if (list.size() > capacity) list.erase(list.begin());
}

template <class T>
bool contains(const std::vector<T>& list, const T& item) {
  return std::ranges::find(list, item) != list.end();
}

}  // namespace kevo
