#include "gpu/contract/source_parts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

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
  return {"-std=gnu++20",       "-O3", "-fopenmp-simd", "-ffp-contract=fast", "-fno-math-errno",
          "-fno-trapping-math", "-w"};
}

void append_words(std::vector<std::string>& command, std::string_view flags) {
  for (const std::string_view flag : split(flags, ' ')) {
    if (!flag.empty()) command.emplace_back(flag);
  }
}

std::string gencode_flag(const std::string& architecture) {
  return fmt::format("-gencode=arch={},code={}", replace_all(architecture, "sm_", "compute_"),
                     architecture);
}

Flavour flavour_of(const Problem& problem, const Candidate& candidate) {
  return problem.has_reference() && candidate.source == problem.reference() ? Flavour::reference
                                                                            : Flavour::kernel;
}

std::vector<std::string> prelude_headers(Target target, std::string_view code) {
  std::vector<std::string> headers;
  if (target == Target::cuda) headers.emplace_back("plan.h");
  if (target == Target::cpu && contains(code, "kevo::")) headers.emplace_back("small_floats.h");
  if (contains(code, "kevo::View")) headers.emplace_back("view.h");
  return headers;
}

DimValues kernel_constants(const Problem& problem, const Candidate& candidate) {
  DimValues constants = choose_knobs(parse_knobs(candidate.source), candidate.knobs);
  for (const Dim& dim : problem.dims) {
    if (constants.contains(dim.name)) {
      throw Error(fmt::format("knob {} has the name of a dim; rename the knob", dim.name));
    }
    if (!dim.is_dynamic()) constants[dim.name] = dim.min;
  }
  return constants;
}

std::string declarations(const Problem& problem, const Candidate& candidate, Flavour flavour) {
  std::string text = signature(problem, flavour);
  for (const auto& [name, value] : choose_knobs(parse_knobs(candidate.source), candidate.knobs)) {
    text += constant_declaration(name, value);
  }
  for (const auto& [name, value] : kernel_constants(problem, candidate)) {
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
