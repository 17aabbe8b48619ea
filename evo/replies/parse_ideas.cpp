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
  std::string_view number;
  std::string_view text;

  /// The ideas are the items of one level; deeper ones are their details.
  auto level() const { return std::tuple(bulleted, indent / 2, plain); }
};

using List = std::vector<ProposedIdea>;

std::string_view after(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

ProposedIdea idea_from(std::string_view item) {
  const std::string plain = replace_all(shortened(item, max_idea_bytes), "**", "");
  const std::string_view text = trim(plain);
  const std::string_view tagged = after(text, "`");
  const std::size_t close = tagged.find(']');
  if (tagged.starts_with('[') && close != std::string_view::npos) {
    if (const auto category = from_name<Category>(lowercase(trim(tagged.substr(1, close - 1))))) {
      std::string_view rest = tagged.substr(close + 1);
      if (tagged.size() != text.size()) rest = after(rest, "`");
      return {.text = std::string(after(rest, ":- \t")), .category = category};
    }
  }
  return {.text = std::string(text)};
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
  if (number.starts_with('[') && idea_from(number).category) {
    return Item{.bulleted = true, .indent = indent, .plain = plain, .text = number};
  }
  for (const std::string_view word : {"Idea ", "Design ", "("}) {
    if (number.starts_with(word)) number.remove_prefix(word.size());
  }
  const std::string_view mark = after(number, "0123456789");
  if (mark.size() == number.size() || mark.find_first_of(".):") != 0) return std::nullopt;
  const std::string_view rest = mark.substr(1);
  if (!rest.empty() && rest.find_first_of(" \t*[") != 0) return std::nullopt;  // "2.5x faster"
  return Item{.indent = indent,
              .plain = plain,
              .number = number.substr(0, number.size() - mark.size()),
              .text = rest};
}

Lines prose_of(const Lines& lines) {
  Markdown parts = split_markdown(lines);
  const auto starts_item = [](std::string_view line) { return item_in(line).has_value(); };
  if (std::ranges::any_of(parts.prose, starts_item)) return parts.prose;
  // An unclosed fence, or one around the whole list, hides no ideas.
  for (const FencedBlock& block : parts.blocks) {
    parts.prose.insert(parts.prose.end(), block.lines.begin(), block.lines.end());
  }
  return parts.prose;
}

/// The first item of the outermost level, going by all items or only by those with a tag.
std::optional<Item> outermost_item(const Lines& lines, bool tagged) {
  std::optional<Item> outermost;
  std::optional<Item> previous;
  for (const std::string_view line : lines) {
    if (trim(line).empty()) continue;
    const std::optional<Item> item = item_in(line);
    // A tag that starts the line after a title belongs to that title.
    const bool under_title =
        previous && !previous->plain && item && item->text.size() == trim(line).size();
    previous = item;
    if (!item || under_title || (tagged && !idea_from(item->text).category)) continue;
    // Numbered steps indented under a bullet are details of that bullet.
    const bool nested = outermost && item->indent >= outermost->indent + 2;
    if (!outermost || (!nested && item->level() < outermost->level())) outermost = item;
  }
  return outermost;
}

/// A list ends where the numbers begin again, or where prose comes between two bullets.
std::vector<std::vector<std::string>> lists_in(const Lines& lines, const Item& outermost) {
  std::vector<std::vector<std::string>> lists;
  std::string_view last_number;
  bool open = false;
  bool after_blank = false;
  for (const std::string_view line : lines) {
    const std::string_view text = trim(line);
    const std::optional<Item> item = item_in(line);
    if (item && item->level() == outermost.level()) {
      const bool restarts =
          item->bulleted ? !open : item->number == "1" && (!open || last_number != "1");
      if (lists.empty() || restarts) lists.emplace_back();
      lists.back().emplace_back(trim(item->text));
      last_number = item->number;
      open = true;
    } else if (!text.empty()) {
      const bool indented = line.find_first_not_of(" \t") > outermost.indent;
      const bool closing_remark = after_blank && !indented && !item && outermost.plain;
      if (closing_remark || text.starts_with("##") || text.starts_with("---")) open = false;
      if (open) lists.back().back().append(" ").append(text);
    }
    after_blank = text.empty();
  }
  return lists;
}

std::size_t bytes_in(const List& list) {
  std::size_t bytes = 0;
  for (const ProposedIdea& idea : list) bytes += idea.text.size();
  return bytes;
}

}  // namespace

std::vector<ProposedIdea> parse_ideas(std::string_view reply) {
  const std::string answer = answer_in(reply);
  const Lines lines = prose_of(lines_of(answer));
  std::optional<Item> outermost = outermost_item(lines, /*tagged=*/true);
  if (!outermost) outermost = outermost_item(lines, /*tagged=*/false);
  if (!outermost) return {};
  List tagged;
  List longest;
  for (const std::vector<std::string>& items : lists_in(lines, *outermost)) {
    List list;
    for (const std::string& item : items) {
      if (ProposedIdea idea = idea_from(item); !idea.text.empty()) list.push_back(std::move(idea));
    }
    if (std::ranges::any_of(list,
                            [](const ProposedIdea& idea) { return idea.category.has_value(); })) {
      tagged.insert(tagged.end(), list.begin(), list.end());
    } else if (bytes_in(list) >= bytes_in(longest)) {
      longest = std::move(list);
    }
  }
  return tagged.empty() ? longest : tagged;
}

}  // namespace kevo
