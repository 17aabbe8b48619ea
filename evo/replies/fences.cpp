#include "evo/replies/fences.hpp"

#include <algorithm>
#include <optional>

#include "util/text.hpp"

namespace kevo::replies {
namespace {

/// A line with a run of three or more backticks or tildes.
struct Fence {
  std::string_view before;
  std::string_view marks;
  std::string_view info;

  bool starts_line() const { return before.find_first_not_of(" \t>") == std::string_view::npos; }
  /// Whether a language follows, and not prose or markup.
  bool has_tag() const { return !info.empty() && !contains(info, " ") && !info.starts_with('<'); }
};

std::optional<Fence> fence_in(std::string_view line) {
  const std::size_t at = trim(line).starts_with("~~~") ? line.find('~') : line.find("```");
  if (at == std::string_view::npos) return std::nullopt;
  const std::size_t end = std::min(line.find_first_not_of(line[at], at), line.size());
  const Fence fence{.before = line.substr(0, at),
                    .marks = line.substr(at, end - at),
                    .info = trim(line.substr(end))};
  if (contains(fence.info, "`")) return std::nullopt;  // Inline code.
  return fence;
}

bool opens(const Fence& fence) {
  return fence.starts_line() || trim(fence.before).ends_with(':') ||
         (fence.has_tag() && !fence.info.ends_with('.'));
}

/// Without as much of the fence's indentation and quotation marks as it has.
std::string_view without_margin(std::string_view line, const Fence& opening) {
  if (!opening.starts_line()) return line;
  const char* margin = contains(opening.before, ">") ? " \t>" : " \t";
  return line.substr(
      std::min({opening.before.size(), line.find_first_not_of(margin), line.size()}));
}

}  // namespace

Markdown split_markdown(const Lines& lines) {
  Markdown parts;
  std::optional<Fence> opening;
  const auto open = [&](const Fence& fence) {
    opening = fence;
    parts.blocks.push_back(
        {.tag = lowercase(fence.info.substr(0, fence.info.find_first_of(" :")))});
  };
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const std::string_view line = lines[number];
    const std::optional<Fence> fence = fence_in(line);
    if (!opening) {
      if (fence && opens(*fence)) open(*fence);
      if (!opening) parts.prose.push_back(line);
      if (opening && !fence->starts_line()) parts.prose.push_back(fence->before);
      continue;
    }
    FencedBlock& block = parts.blocks.back();
    block.last_line = number;
    const bool matches = fence && fence->marks.starts_with(opening->marks);
    const bool ends_code =
        matches && (fence->before.ends_with('}') || fence->before.ends_with(';'));
    if (matches && fence->starts_line() && fence->has_tag()) {
      open(*fence);  // The model began again, or wrapped its whole answer in a fence.
    } else if (matches && (fence->starts_line() || ends_code)) {
      if (ends_code) block.lines.push_back(without_margin(fence->before, *opening));
      block.closed = true;
      opening.reset();
    } else {
      block.lines.push_back(without_margin(line, *opening));
    }
  }
  return parts;
}

}  // namespace kevo::replies
