#include "cli/display/diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

namespace kevo::cli {
namespace {

constexpr std::size_t context_lines = 3;

struct Edit {
  char mark = ' ';
  std::string_view line;
  std::size_t old_lines_before = 0;
  std::size_t new_lines_before = 0;
};

/// Each keeps its newline, so that a last line without one differs.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// The shortest run of marks that turns `before` into `after`, by Myers's algorithm. Its memory
/// grows with the square of the changes, so past a limit every line is shown as replaced.
std::string marks_between(const std::vector<std::string_view>& before,
                          const std::vector<std::string_view>& after) {
  constexpr int max_changes = 4000;
  const auto old_count = static_cast<int>(before.size());
  const auto new_count = static_cast<int>(after.size());
  // reach[changes][removals]: how many old lines the best path with those counts gets past.
  std::vector<std::vector<int>> reach;
  const auto ends_by_adding = [&](int changes, int removals) {
    if (removals == 0 || removals == changes) return removals == 0;
    return reach[changes - 1][removals - 1] < reach[changes - 1][removals];
  };
  const auto after_last_change = [&](int changes, int removals) {
    if (changes == 0) return 0;
    return ends_by_adding(changes, removals) ? reach[changes - 1][removals]
                                             : reach[changes - 1][removals - 1] + 1;
  };
  const auto trace_back = [&](int changes, int removals) {
    std::string marks;
    for (; changes >= 0; --changes) {
      marks.append(reach[changes][removals] - after_last_change(changes, removals), ' ');
      if (changes > 0) marks += ends_by_adding(changes, removals) ? '+' : '-';
      if (marks.ends_with('-')) --removals;
    }
    return std::string(marks.rbegin(), marks.rend());
  };
  for (int changes = 0; changes <= max_changes; ++changes) {
    reach.emplace_back();
    for (int removals = 0; removals <= changes; ++removals) {
      const int growth = changes - 2 * removals;
      int line = after_last_change(changes, removals);
      while (line < old_count && line + growth < new_count &&
             before[line] == after[line + growth]) {
        ++line;
      }
      reach.back().push_back(line);
      if (line == old_count && line + growth == new_count) return trace_back(changes, removals);
    }
  }
  return std::string(before.size(), '-') + std::string(after.size(), '+');
}

std::vector<Edit> edits_between(std::string_view old_text, std::string_view new_text) {
  const std::vector<std::string_view> before = lines_of(old_text);
  const std::vector<std::string_view> after = lines_of(new_text);
  std::vector<Edit> edits;
  std::size_t old_lines = 0;
  std::size_t new_lines = 0;
  for (const char mark : marks_between(before, after)) {
    edits.push_back(
        {mark, mark == '+' ? after[new_lines] : before[old_lines], old_lines, new_lines});
    if (mark != '+') ++old_lines;
    if (mark != '-') ++new_lines;
  }
  return edits;
}

std::string hunk_text(std::span<const Edit> edits) {
  const auto range = [&](std::size_t lines_before, char other_side) {
    const auto count = std::ssize(edits) - std::ranges::count(edits, other_side, &Edit::mark);
    return fmt::format("{},{}", lines_before + (count > 0 ? 1 : 0), count);
  };
  std::string text = fmt::format("@@ -{} +{} @@\n", range(edits[0].old_lines_before, '+'),
                                 range(edits[0].new_lines_before, '-'));
  for (const Edit& edit : edits) {
    text += edit.mark;
    text += edit.line;
    if (!edit.line.ends_with('\n')) text += "\n\\ No newline at end of file\n";
  }
  return text;
}

}  // namespace

std::string unified_diff(std::string_view before, std::string_view after) {
  if (before == after) return "";
  const std::vector<Edit> edits = edits_between(before, after);
  std::string text;
  for (std::size_t first = 0; first < edits.size(); ++first) {
    if (edits[first].mark == ' ') continue;
    std::size_t last = first;
    for (std::size_t i = first; i < edits.size() && i <= last + 2 * context_lines + 1; ++i) {
      if (edits[i].mark != ' ') last = i;
    }
    const std::size_t begin = first - std::min(first, context_lines);
    const std::size_t end = std::min(edits.size(), last + context_lines + 1);
    text += hunk_text(std::span(edits).subspan(begin, end - begin));
    first = last;
  }
  return text;
}

}  // namespace kevo::cli
