#include "evo/replies/fences.hpp"

#include <algorithm>
#include <optional>

#include "util/text.hpp"

namespace kevo::replies {
namespace {

struct Fence {
  std::size_t indent = 0;
  std::string_view marks;
  std::string_view info;
};

std::size_t indent_of(std::string_view line) {
  return std::min(line.find_first_not_of(" \t"), line.size());
}

std::optional<Fence> fence_in(std::string_view line) {
  const std::string_view text = trim(line);
  if (!text.starts_with("```") && !text.starts_with("~~~")) return std::nullopt;
  const std::size_t length = std::min(text.find_first_not_of(text.front()), text.size());
  const std::string_view info = trim(text.substr(length));
  if (info.find('`') != std::string_view::npos) return std::nullopt;  // Inline code.
  return Fence{.indent = indent_of(line), .marks = text.substr(0, length), .info = info};
}

bool closes(const Fence& opening, const std::optional<Fence>& fence) {
  return fence && fence->info.empty() && fence->marks.starts_with(opening.marks);
}

}  // namespace

bool is_fence(std::string_view line) {
  return fence_in(line).has_value();
}

std::vector<FencedBlock> fenced_blocks(const Lines& lines) {
  std::vector<FencedBlock> blocks;
  std::optional<Fence> opening;
  for (const std::string_view line : lines) {
    const std::optional<Fence> fence = fence_in(line);
    if (!opening) {
      if (!fence) continue;
      opening = fence;
      blocks.push_back({.tag = lowercase(fence->info.substr(0, fence->info.find_first_of(" :")))});
    } else if (closes(*opening, fence)) {
      blocks.back().closed = true;
      opening.reset();
    } else {
      blocks.back().lines.push_back(line.substr(std::min(opening->indent, indent_of(line))));
    }
  }
  return blocks;
}

}  // namespace kevo::replies
