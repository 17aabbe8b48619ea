#include "gpu/contract/source_parts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/error.hpp"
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

/// `#if` would read a constexpr as 0, without a word.
bool preprocessor_tests(std::string_view source, std::string_view name) {
  return std::ranges::any_of(split(source, '\n'), [&](std::string_view line) {
    line = trim(line);
    if (!line.starts_with('#')) return false;
    line = trim(line.substr(1));
    return (line.starts_with("if") || line.starts_with("elif")) &&
           mentions(line.substr(0, line.find("//")), name);
  });
}

/// The end of the template-id at `start`, if a comma stands between its angle brackets.
std::size_t end_of_split_template(std::string_view source, std::size_t start) {
  int angles = 0;
  int parentheses = 0;
  bool has_comma = false;
  for (std::size_t at = start; at < source.size() && source[at] != ';' && parentheses >= 0; ++at) {
    const char c = source[at];
    if (c == '(') ++parentheses;
    if (c == ')') --parentheses;
    if (parentheses != 0) continue;
    if (const std::string_view pair = source.substr(at, 2); pair == "<<" || pair == "<=") {
      ++at;
      continue;
    }
    if (c == '<') ++angles;
    if (c == '>') --angles;
    if (c != ',') continue;
    if (angles == 0) return has_comma ? at : std::string_view::npos;
    has_comma = true;
  }
  return std::string_view::npos;
}

}  // namespace

bool has_prepare(const Problem& problem, std::string_view source) {
  return problem.has_constants() &&
         std::ranges::any_of(split(source, '\n'), [](std::string_view line) {
           return mentions(line.substr(0, line.find("//")), "PREPARED_BYTES");
         });
}

std::vector<std::string> kernel_flags(Target target) {
  if (target == Target::cuda) return {"-std=c++20", "-O3", "--expt-relaxed-constexpr", "-w"};
  return {"-std=gnu++20",       "-O3",
          "-march=native",      "-fopenmp-simd",
          "-ffp-contract=fast", "-fno-math-errno",
          "-fno-trapping-math", "-w"};
}

std::string gencode_flag(const std::string& architecture) {
  return fmt::format("-gencode=arch={},code={}", replace_all(architecture, "sm_", "compute_"),
                     architecture);
}

Flavour flavour_of(const Problem& problem, const Candidate& candidate) {
  return problem.has_reference() && candidate.source == problem.reference() ? Flavour::reference
                                                                            : Flavour::kernel;
}

std::string implied_includes(Target target, std::string_view code) {
  std::string lines;
  for (const auto* header : {"cfloat", "climits", "cmath", "cstddef", "cstdint", "cstring"}) {
    lines += fmt::format("#include <{}>\n", header);
  }
  for (const auto& [header, signs] : implied_headers(target)) {
    if (std::ranges::any_of(signs, [&](std::string_view sign) { return contains(code, sign); })) {
      lines += fmt::format("#include <{}>\n", header);
    }
  }
  return lines;
}

std::string hoisted_includes(std::string_view source) {
  std::string lines;
  for (std::string_view line : split(source, '\n')) {
    line = trim(line);
    if (!line.starts_with('#') || !trim(line.substr(1)).starts_with("include")) continue;
    const std::size_t open = line.find_first_of("<\"");
    if (open == std::string_view::npos) continue;
    lines += fmt::format("#if __has_include({0})\n#include {0}\n#endif\n",
                         line.substr(open, line.find_first_of(">\"", open + 1) - open + 1));
  }
  return lines;
}

std::vector<std::string> prelude_headers(Target target, std::string_view code) {
  std::vector<std::string> headers;
  if (target == Target::cuda) headers.emplace_back("plan.h");
  if (target == Target::cpu && contains(code, "kevo::")) headers.emplace_back("small_floats.h");
  if (contains(code, "kevo::View")) headers.emplace_back("view.h");
  return headers;
}

std::string declarations(const Problem& problem, const Candidate& candidate, Flavour flavour) {
  std::string text = signature(problem, flavour);
  DimValues constants = choose_knobs(parse_knobs(candidate.source), candidate.knobs);
  for (const auto& [name, value] : constants) text += constant_declaration(name, value);
  for (const Dim& dim : problem.dims) {
    if (constants.contains(dim.name)) {
      throw Error(fmt::format("knob {} has the name of a dim; rename the knob", dim.name));
    }
    if (!dim.is_dynamic()) constants[dim.name] = dim.min;
  }
  for (const auto& [name, value] : constants) {
    if (preprocessor_tests(candidate.source, name)) {
      text += fmt::format("#define {} {}\n", name, value);
    }
  }
  return text;
}

std::string guard_launches(std::string source) {
  constexpr std::string_view macro = "LAUNCH";
  for (std::size_t at = source.find(macro); at != std::string::npos;
       at = source.find(macro, at + 1)) {
    if (at > 0 && is_identifier_character(source[at - 1])) continue;
    if (!trim(std::string_view(source).substr(at + macro.size())).starts_with('(')) continue;
    const std::size_t comma = source.find_first_of(",;", at);
    if (comma == std::string::npos || source[comma] != ',') continue;
    const std::size_t start = source.find_first_not_of(" \t", comma + 1);
    const std::size_t end = end_of_split_template(source, start);
    if (end == std::string::npos) continue;
    source.insert(end, ")");
    source.insert(start, "(");
  }
  return source;
}

}  // namespace kevo
