#include "evo/replies/answer.hpp"

#include <array>
#include <cctype>
#include <utility>

#include "evo/problem/problem_files.hpp"
#include "util/text.hpp"

namespace kevo::replies {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> reasoning_tags{{
    {"<think>", "</think>"},
    {"<thinking>", "</thinking>"},
    {"<thought>", "</thought>"},
    {"<reasoning>", "</reasoning>"},
    {"<scratchpad>", "</scratchpad>"},
    {"[THINK]", "[/THINK]"},
}};

/// Some chat templates put the opening tag in the prompt, so only the closing one is required.
std::string without_reasoning(std::string_view text, std::string_view opening,
                              std::string_view closing) {
  std::string kept;
  for (std::size_t end = text.find(closing); end != std::string_view::npos;
       end = text.find(closing)) {
    const std::size_t begin = text.substr(0, end).find(opening);
    if (begin == std::string_view::npos) kept.clear();
    if (begin != std::string_view::npos) kept += text.substr(0, begin);
    text.remove_prefix(end + closing.size());
  }
  return kept.append(text);
}

}  // namespace

Lines lines_of(std::string_view text) {
  Lines lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::string_view& line : lines) {
    while (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

std::string joined(const Lines& lines) {
  std::string text;
  for (const std::string_view line : lines) text.append(line).push_back('\n');
  return text;
}

std::string answer_in(std::string_view reply) {
  std::string text = plain_text(reply);
  for (const char* space : {"\u00A0", "\u202F"}) text = replace_all(std::move(text), space, " ");
  for (const char* invisible : {"\u200B", "\uFEFF"})
    text = replace_all(std::move(text), invisible, "");
  for (const auto& [opening, closing] : reasoning_tags)
    text = without_reasoning(text, opening, closing);
  return trim(text).starts_with("<think>") ? "" : text;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

}  // namespace kevo::replies
