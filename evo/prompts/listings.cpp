#include "evo/prompts/listings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "evo/problem/included_files.hpp"
#include "evo/problem/used_files.hpp"
#include "evo/replies/completeness.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_listing_length = 96'000;
constexpr std::size_t max_inputs_listing_length = 16'000;
constexpr std::size_t max_headers_listing_length = 24'000;

using Names = std::vector<std::string>;

/// The most of one file that can be shown, so that a huge header crowds out nothing else.
std::size_t fair_share(const Names& names, const Files& files, std::size_t room) {
  std::vector<std::size_t> sizes;
  sizes.reserve(names.size());
  for (const std::string& name : names) sizes.push_back(files.at(name).size());
  std::ranges::sort(sizes);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::size_t share = room / (sizes.size() - i);
    if (sizes[i] > share) return share;
    room -= sizes[i];
  }
  return std::string::npos;
}

std::string listing(const Names& names, const Files& files, std::size_t room) {
  const std::size_t share = fair_share(names, files, room);
  std::string text;
  for (const std::string& name : names) {
    const std::string& content = files.at(name);
    text += fmt::format("`{}`{}:\n\n```{}\n{}\n```\n\n", name,
                        content.size() > share ? ", of which only the start fits" : "",
                        name.ends_with(".py") || name == "trace.txt" ? "python" : "cpp",
                        shortened(trim(content), share));
  }
  return std::string(trim(text));
}

Names baseline_files(const Problem& problem) {
  Names roots{"baseline" + problem.source_extension()};
  if (!problem.files.contains(roots.front())) return {};
  roots.insert(roots.end(), problem.baseline.sources.begin(), problem.baseline.sources.end());
  return with_included_files(roots, problem.files);
}

Names python_files(const Problem& problem) {
  Names names{"reference.py"};
  const std::set<std::string> only_raced = only_raced_files(problem);
  for (const auto& [name, content] : problem.files) {
    if (name.ends_with(".py") && name != "reference.py" && name != "baseline.py" &&
        name != "inputs.py" && !only_raced.contains(name)) {
      names.push_back(name);
    }
  }
  if (problem.files.contains("trace.txt")) names.emplace_back("trace.txt");
  return names;
}

}  // namespace

bool has_portable_baseline(const Problem& problem) {
  return std::ranges::any_of(baseline_files(problem), [&](const std::string& name) {
    const std::string code = replies::code_of(problem.files.at(name));
    if (problem.target == Target::cuda) return mentions(code, "__global__");
    return mentions(code, "for") || mentions(code, "while");
  });
}

std::string baseline_listing(const Problem& problem) {
  std::string text = listing(baseline_files(problem), problem.files, max_listing_length);
  if (text.empty() || problem.baseline.flags.empty()) return text;
  return fmt::format("{}\n\nIt is built with `{}`.", text, fmt::join(problem.baseline.flags, " "));
}

std::string definition_listing(const Problem& problem) {
  if (problem.baseline_is_truth()) return baseline_listing(problem);
  if (problem.has_reference()) return fmt::format("```cpp\n{}\n```", trim(problem.reference()));
  return listing(python_files(problem), problem.files, max_listing_length);
}

std::string inputs_listing(const Problem& problem) {
  Names names = with_included_files({"inputs.cpp"}, problem.files);
  if (problem.files.contains("inputs.py")) names.emplace_back("inputs.py");
  return listing(names, problem.files, max_inputs_listing_length);
}

std::string headers_listing(const Problem& problem) {
  constexpr std::size_t max_names_length = 1000;
  std::string text;
  Names own;
  Files texts;
  for (const HeaderFolder& folder : problem.header_folders) {
    std::set<std::string> top;
    for (const auto& [name, hash] : folder.hashes) {
      const std::size_t slash = name.find('/');
      top.insert(slash == std::string::npos ? name : name.substr(0, slash) + "/...");
      if (folder.is_outside()) continue;
      if (texts.emplace(name, problem.files.at(folder.path_of(name))).second) own.push_back(name);
    }
    const std::string names = fmt::format("`<{}>`", fmt::join(top, ">`, `<"));
    text += fmt::format("- {}. {}\n", shortened(names, max_names_length), folder.notes);
  }
  return std::string(trim(text + '\n' + listing(own, texts, max_headers_listing_length)));
}

}  // namespace kevo
