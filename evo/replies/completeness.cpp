#include "evo/replies/completeness.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "evo/replies/answer.hpp"
#include "util/text.hpp"

namespace kevo::replies {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t max_parameter_bytes = 1000;  // Keeps a reply that loops quick to read.

/// How many bytes at the start of `text` are one comment or string.
std::size_t inert_length(std::string_view text) {
  std::size_t end = 0;
  if (text.starts_with("//")) {
    end = text.find('\n');
  } else if (text.starts_with("/*")) {
    end = std::min(text.find("*/", 2), text.size()) + 2;
  } else if (text.starts_with('"')) {
    end = std::min(text.find_first_of("\"\n", 1), text.size()) + 1;
  }
  return std::min(end, text.size());
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases,
                             [&](std::string_view phrase) { return text.find(phrase) != npos; });
}

// Narrow on purpose: a missed placeholder fails in the judge, but a false alarm loses a kernel.
bool is_placeholder(std::string_view line) {
  if (!line.starts_with("//") && !line.starts_with("/*")) return false;
  const std::string words = lowercase(trim(line.substr(2)));
  const bool says_kept = has_any(words, {"unchanged", "as before", "omitted", "remains the same"});
  const bool names_code = has_any(words, {"rest of the code", "rest of the file", "rest of code",
                                          "rest of the kernel", "existing code", "previous code"});
  const bool elides = words.starts_with("...") || words.starts_with("…");
  return elides ? says_kept || names_code : says_kept && names_code;
}

}  // namespace

std::string code_of(std::string_view source) {
  std::string code;
  while (!source.empty()) {
    const std::size_t skipped = inert_length(source);
    code.push_back(skipped > 0 ? ' ' : source.front());
    source.remove_prefix(std::max<std::size_t>(skipped, 1));
  }
  return code;
}

bool defines_entry(std::string_view source, std::string_view name) {
  const std::string text = code_of(source);
  for (std::string_view statement : split(text, ';')) {
    std::vector<std::string_view> heads = split(statement, '{');
    heads.pop_back();  // No body follows the last piece.
    for (const std::string_view head : heads) {
      for (std::size_t at = head.find(name); at != npos; at = head.find(name, at + 1)) {
        if (at > 0 && is_identifier_character(head[at - 1])) continue;
        const std::string_view rest = trim(head.substr(at + name.size(), max_parameter_bytes));
        if (rest.starts_with('(') && mentions(rest.substr(0, rest.find(')')), "Args")) return true;
      }
    }
  }
  return false;
}

bool looks_like_source(std::string_view text) {
  const std::string whole = code_of(text);
  const std::string_view code = trim(whole);
  const std::string_view first = trim(code.substr(0, code.find('\n')));
  const std::string_view last = trim(code.substr(code.rfind('\n') + 1));
  const auto is_directive = [](std::string_view line) {
    return line.size() > 1 && line[0] == '#' && is_identifier_character(line[1]);
  };
  const bool begins = is_directive(first) || (first.find_first_of("(;{<") != npos &&
                                              first.find_last_of(".:!?") != first.size() - 1);
  const bool ends = is_directive(last) || last.ends_with('}') || last.ends_with(';');
  return begins && ends && std::ranges::count(code, '{') == std::ranges::count(code, '}');
}

std::optional<std::string_view> find_placeholder(std::string_view source, std::string_view parent) {
  for (const std::string_view line : lines_of(source)) {
    const std::string_view text = trim(line);
    if (is_placeholder(text) && parent.find(text) == npos) return text;
  }
  return std::nullopt;
}

}  // namespace kevo::replies
