#include "gpu/compiler/rules.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <set>

#include "evo/types/headers.hpp"
#include "gpu/sandbox/fault.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

/// The length of the string or character literal at the start of `rest`.
std::size_t literal_length(std::string_view rest, bool raw) {
  if (raw) {
    const std::string end = fmt::format("){}\"", rest.substr(1, rest.find('(') - 1));
    return std::min(rest.find(end), rest.size()) + end.size();
  }
  std::size_t at = 1;
  while (at < rest.size() && rest[at] != rest[0] && rest[at] != '\n')
    at += rest[at] == '\\' ? 2 : 1;
  return at + 1;
}

/// Strings stay, since inline assembly stands in them.
std::string without_comments(std::string_view rest) {
  std::string code;
  while (!rest.empty()) {
    std::size_t length = 1;
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      length = rest[1] == '/' ? rest.find('\n') : std::min(rest.find("*/", 2), rest.size()) + 2;
      code += ' ';
    } else {
      const bool separates_digits =
          !code.empty() && std::isxdigit(static_cast<unsigned char>(code.back())) != 0;
      if (rest[0] == '"' || (rest[0] == '\'' && !separates_digits)) {
        length = literal_length(rest, rest[0] == '"' && code.ends_with('R'));
      }
      code += rest.substr(0, length);
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return code;
}

/// Names, with any that dots or `::` join to them: `a.x`, `std_sort`, `cp.async.bulk`.
std::vector<std::string> words_in_order(std::string code) {
  for (const char* escape : {"\\n", "\\t"}) code = replace_all(code, escape, " ");
  code = replace_all(code, "::", "_");
  std::ranges::replace_if(
      code, [](char c) { return !is_identifier_character(c) && c != '.'; }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(code, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::set<std::string> words_in(std::string code) {
  const std::vector<std::string> words = words_in_order(std::move(code));
  return {words.begin(), words.end()};
}

/// A word's parts end at underscores and dots, and before a capital.
bool has_part(const std::string& word, const std::string& pattern) {
  const auto separates = [](char c) { return c == '_' || c == '.'; };
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::vector<std::size_t> cuts{0};
  for (std::size_t at = 1; at < word.size(); ++at) {
    const char before = word[at - 1];
    if (separates(before) || separates(word[at]) || (is_capital(word[at]) && !is_capital(before))) {
      cuts.push_back(at);
    }
  }
  cuts.push_back(word.size());
  for (auto start = cuts.begin(); start != cuts.end(); ++start) {
    for (auto end = start + 1; end != cuts.end(); ++end) {
      if (fnmatch(pattern.c_str(), word.substr(*start, *end - *start).c_str(), 0) == 0) return true;
    }
  }
  return false;
}

}  // namespace

void refuse_forbidden_words(const Rules& rules, std::string_view source) {
  if (rules.forbid.empty()) return;
  const std::string code = without_comments(replace_all(std::string(source), "\\\n", ""));
  if (contains(code, "##")) {
    throw Fault(Verdict::forbidden,
                "it joins tokens with ##, which could hide a word that the problem's rules forbid");
  }
  for (const std::string& word : words_in(code)) {
    for (const std::string& pattern : rules.forbid) {
      const bool is_other_keyword = word == "static_assert" || word == "static_cast";
      if (is_other_keyword ? word != pattern : !has_part(word, replace_all(pattern, "::", "_")))
        continue;
      throw Fault(Verdict::forbidden,
                  fmt::format("it uses {}, and the problem's rules forbid {}", word, pattern));
    }
  }
}

void refuse_kevos_namespace(std::string_view source) {
  if (included_headers({}, source).empty()) return;
  const std::vector<std::string> words = words_in_order(without_comments(source));
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const bool names_it = words[i + 1] == "kevo" || words[i + 1].starts_with("kevo_detail");
    if (words[i] != "namespace" || !names_it || (i > 0 && words[i - 1] == "using")) continue;
    throw Fault(Verdict::forbidden,
                "it opens the namespace kevo, which an export cannot do. Copy the function that "
                "you want to change, under a name of your own");
  }
}

void refuse_floating_atomics(std::string_view ptx) {
  for (const std::string& word : words_in(std::string(ptx))) {
    const bool adds =
        contains(word, ".add.") &&
        (word.starts_with("atom.") || word.starts_with("red.") || word.starts_with("cp.reduce."));
    if (!adds || !(contains(word, ".f") || contains(word, ".bf16"))) continue;
    throw Fault(
        Verdict::forbidden,
        fmt::format("it adds floats with atomics ({}), in an order that changes from run to "
                    "run, and the problem demands deterministic = true",
                    word));
  }
}

}  // namespace kevo::gpu
