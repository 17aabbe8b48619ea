#include "gpu/contract/includes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "evo/types/headers.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

struct ImpliedHeader {
  std::string_view header;
  std::vector<std::string_view> signs;
};

std::vector<ImpliedHeader> implied_headers(Target target) {
  std::vector<ImpliedHeader> headers{
      {"algorithm", {"std::min", "std::max", "std::clamp", "std::fill", "std::copy"}},
      {"bit", {"std::bit_cast"}},
      {"limits", {"std::numeric_limits"}},
      {"type_traits",
       {"std::is_", "std::conditional", "std::enable_if", "std::integral_constant"}}};
  if (target == Target::cuda) {
    headers.push_back({"cuda_fp16.h", {"__half", "half2", "2half", " half*", "(half*"}});
    headers.push_back({"cuda_bf16.h", {"bfloat16"}});
    headers.push_back({"cuda_fp8.h", {"__nv_fp8"}});
    headers.push_back({"math_constants.h", {"CUDART_"}});
  } else {
    headers.push_back({"vector", {"std::vector"}});
    headers.push_back({"immintrin.h", {"_mm_", "_mm256_", "_mm512_"}});
  }
  return headers;
}

/// Where the string literal that opens at `at` ends.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at + 1;
  }
  return std::min(at, text.size());
}

/// The source as the preprocessor reads it: with continued lines joined, and no comments.
std::string logical_lines(std::string_view source) {
  const std::string joined =
      replace_all(replace_all(std::string(source), "\r\n", "\n"), "\\\n", "");
  std::string text;
  for (std::string_view rest = joined; !rest.empty();) {
    std::size_t length = 1;
    if (rest.starts_with("//")) {
      length = rest.find('\n');
    } else if (rest.starts_with("/*")) {
      length = std::min(rest.find("*/", 2), rest.size()) + 2;
      text += ' ';
    } else {
      if (rest.starts_with('"')) length = end_of_string(rest, 0);
      if (rest.starts_with("'\"'") || rest.starts_with("\\\"")) length = 2;
      text += rest.substr(0, length);
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return text;
}

std::string_view leading_identifier(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_identifier_character)};
}

/// The constants are not macros yet, since a name such as N would break a header.
std::string with_values(std::string_view condition, const DimValues& constants) {
  std::string text;
  std::string_view previous;
  while (!condition.empty()) {
    const std::string_view word = leading_identifier(condition);
    const auto constant = constants.find(std::string(word));
    if (word.empty()) {
      text += condition.front();
    } else if (constant == constants.end()) {
      text += word;
    } else {
      text += previous == "defined" ? "__LINE__" : fmt::format("({})", constant->second);
    }
    if (!word.empty()) previous = word;
    condition.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return text;
}

/// The source's directives up to its last include. Its macros are withdrawn afterwards.
std::string hoisted_includes(std::string_view source, const DimValues& constants) {
  const std::string text = logical_lines(source);
  std::string lines;
  std::string pending;  // counts only if an include follows
  std::set<std::string_view> macros;
  std::set<std::string_view> pending_macros;
  int depth = 0;
  int pending_depth = 0;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (!line.starts_with('#')) continue;
    line = trim(line.substr(1));
    const std::string_view directive = leading_identifier(line);
    const std::string_view operand = trim(line.substr(directive.size()));
    if (directive == "undef") {
      pending += fmt::format("#{}\n", line);
    } else if (directive == "define") {
      // NVRTC ignores push_macro, so a second macro marks those that must be withdrawn.
      pending += fmt::format("#{}\n#define KEVO_HOISTED_{}\n", line, leading_identifier(operand));
      pending_macros.insert(leading_identifier(operand));
    } else if (directive.starts_with("if") || directive.starts_with("el") || directive == "endif") {
      const bool tests_definition =
          directive.ends_with("def") && constants.contains(std::string(operand));
      pending += fmt::format("#{} {}\n", directive,
                             tests_definition ? "__LINE__" : with_values(operand, constants));
      if (directive.starts_with("if")) ++pending_depth;
      if (directive == "endif") --pending_depth;
    } else if (directive == "include") {
      lines += std::exchange(pending, "") + fmt::format("#include {}\n", operand);
      macros.merge(pending_macros);
      depth = pending_depth;
    }
  }
  for (; depth > 0; --depth) lines += "#endif\n";
  for (const std::string_view macro : macros) {
    lines += fmt::format("#ifdef KEVO_HOISTED_{0}\n#undef {0}\n#endif\n", macro);
  }
  return lines;
}

std::string basic_includes() {
  std::string lines;
  for (const auto* header : {"cfloat", "climits", "cmath", "cstddef", "cstdint", "cstring"}) {
    lines += fmt::format("#include <{}>\n", header);
  }
  return lines;
}

std::string includes_by_signs(Target target, std::string_view code) {
  std::string lines;
  for (const auto& [header, signs] : implied_headers(target)) {
    if (std::ranges::any_of(signs, [&](std::string_view sign) { return contains(code, sign); })) {
      lines += fmt::format("#include <{}>\n", header);
    }
  }
  return lines;
}

}  // namespace

Files header_files(const Problem& problem, std::string_view source) {
  Files files;
  for (auto& [name, text] : included_headers(problem, source)) {
    files[fmt::format("{}/{}", include_folder, name)] = std::move(text);
  }
  return files;
}

std::string implied_includes(Target target, std::string_view code) {
  return basic_includes() + includes_by_signs(target, code);
}

std::string leading_includes(Target target, std::string_view preamble, std::string_view source,
                             const DimValues& constants) {
  // Its own come first, so that its macros configure a header that is also implied.
  return basic_includes() + hoisted_includes(source, constants) +
         includes_by_signs(target, std::string(preamble).append(source));
}

}  // namespace kevo
