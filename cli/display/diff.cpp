#include "cli/display/diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <dtl/dtl.hpp>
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

std::vector<Edit> edits_between(std::string_view before, std::string_view after) {
  dtl::Diff<std::string_view> diff(lines_of(before), lines_of(after), /*deletesFirst=*/true);
  diff.compose();
  std::vector<Edit> edits;
  std::size_t old_lines = 0;
  std::size_t new_lines = 0;
  for (const auto& [line, info] : diff.getSes().getSequence()) {
    const char mark = info.type == dtl::SES_ADD ? '+' : info.type == dtl::SES_DELETE ? '-' : ' ';
    edits.push_back({mark, line, old_lines, new_lines});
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
