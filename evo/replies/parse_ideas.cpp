#include <algorithm>
#include <tuple>

#include "evo/replies/fences.hpp"
#include "evo/replies/reply_parser.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using namespace replies;

/// An idea goes into later prompts, which a model that loops must not fill.
constexpr std::size_t max_idea_bytes = 4000;

/// A line that starts a list item.
struct Item {
  bool bulleted = false;
  std::size_t indent = 0;
  bool plain = true;  ///< False for a title, such as `### 1. Tile`, whose paragraphs follow it.
  std::string_view text;

  /// The ideas are the items of the lowest level; the others are their details.
  auto level() const { return std::tuple(bulleted, indent / 2, plain); }
};

std::string_view after(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

std::optional<Item> item_in(std::string_view line) {
  const std::string_view text = after(line, " \t");
  const std::size_t indent = line.size() - text.size();
  for (const std::string_view bullet : {"- ", "* ", "+ ", "• "}) {
    if (text.starts_with(bullet)) {
      return Item{.bulleted = true, .indent = indent, .text = text.substr(bullet.size())};
    }
  }
  std::string_view number = after(text, "#* ");
  const bool plain = number.size() == text.size();
  if (number.starts_with("Idea ")) number.remove_prefix(5);
  const std::string_view mark = after(number, "0123456789");
  if (mark.size() == number.size() || mark.find_first_of(".):") != 0) return std::nullopt;
  const std::string_view rest = mark.substr(1);
  if (!rest.empty() && rest.find_first_of(" \t*[") != 0) return std::nullopt;  // "2.5x faster"
  return Item{.indent = indent, .plain = plain, .text = rest};
}

Lines prose_of(const Lines& lines) {
  Lines prose;
  bool in_code = false;
  for (const std::string_view line : lines) {
    if (is_fence(line)) {
      in_code = !in_code;
    } else if (!in_code) {
      prose.push_back(line);
    }
  }
  // An unclosed fence, or one around the whole list, hides no ideas.
  const auto starts_item = [](std::string_view line) { return item_in(line).has_value(); };
  if (std::ranges::any_of(prose, starts_item)) return prose;
  Lines unfenced = lines;
  std::erase_if(unfenced, is_fence);
  return unfenced;
}

std::optional<Item> outermost_item(const Lines& lines) {
  std::optional<Item> outermost;
  for (const std::string_view line : lines) {
    const std::optional<Item> item = item_in(line);
    if (!item) continue;
    // Numbered steps indented under a bullet are details of that bullet.
    const bool nested = outermost && item->indent >= outermost->indent + 2;
    if (!outermost || (!nested && item->level() < outermost->level())) outermost = item;
  }
  return outermost;
}

std::vector<std::string> item_texts(const Lines& lines, const Item& outermost) {
  std::vector<std::string> texts;
  bool open = false;
  bool after_blank = false;
  for (const std::string_view line : lines) {
    const std::string_view text = trim(line);
    const std::optional<Item> item = item_in(line);
    if (item && item->level() == outermost.level()) {
      texts.emplace_back(trim(item->text));
      open = true;
    } else if (!text.empty()) {
      const bool indented = line.find_first_not_of(" \t") > outermost.indent;
      const bool closing_remark = after_blank && !indented && !item && outermost.plain;
      if (closing_remark || text.starts_with("##") || text.starts_with("---")) open = false;
      if (open) texts.back().append(" ").append(text);
    }
    after_blank = text.empty();
  }
  return texts;
}

ProposedIdea idea_from(const std::string& item) {
  const std::string plain = replace_all(shortened(item, max_idea_bytes), "**", "");
  const std::string_view text = trim(plain);
  const std::size_t close = text.find(']');
  if (text.starts_with('[') && close != std::string_view::npos) {
    if (const auto category = from_name<Category>(lowercase(trim(text.substr(1, close - 1))))) {
      return {.text = std::string(after(text.substr(close + 1), ":- \t")), .category = category};
    }
  }
  return {.text = std::string(text)};
}

}  // namespace

std::vector<ProposedIdea> parse_ideas(std::string_view reply) {
  const Lines lines = prose_of(lines_of(answer_in(reply)));
  const std::optional<Item> outermost = outermost_item(lines);
  if (!outermost) return {};
  std::vector<ProposedIdea> ideas;
  for (const std::string& item : item_texts(lines, *outermost)) {
    ProposedIdea idea = idea_from(item);
    if (!idea.text.empty()) ideas.push_back(std::move(idea));
  }
  return ideas;
}

}  // namespace kevo
