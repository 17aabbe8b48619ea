#include "util/nearest_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "util/text.hpp"

namespace kevo {
namespace {

/// Insertions, deletions, substitutions and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) cost[i][0] = i;
  for (std::size_t j = 0; j <= b.size(); ++j) cost[0][j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substitution = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

bool is_close(std::string_view word, std::string_view name, std::size_t distance) {
  const bool abbreviates =
      std::min(word.size(), name.size()) >= 3 && (name.starts_with(word) || word.starts_with(name));
  return abbreviates || distance <= (std::max(word.size(), name.size()) + 1) / 3;
}

}  // namespace

std::string folded_name(std::string_view name) {
  std::string folded(trim(name));
  for (char& c : folded) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return folded;
}

std::optional<std::string> nearest_name(std::string_view word,
                                        const std::vector<std::string>& names) {
  constexpr std::size_t max_word_length = 100;
  const std::string typed = folded_name(word.substr(0, max_word_length));
  std::optional<std::string> nearest;
  std::size_t least = 0;
  for (const std::string& name : names) {
    const std::string spelling = folded_name(name);
    const std::size_t distance = edit_distance(typed, spelling);
    if (is_close(typed, spelling, distance) && (!nearest || distance < least)) {
      nearest = name;
      least = distance;
    }
  }
  return nearest;
}

std::string name_advice(std::string_view word, const std::vector<std::string>& names) {
  if (names.empty()) return "remove it";
  if (const auto nearest = nearest_name(word, names)) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return fmt::format("expected one of: {}", fmt::join(names, ", "));
}

}  // namespace kevo
