#include "evo/prompts/prompt_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "evo/prompts/fields.hpp"
#include "evo/prompts/listings.hpp"
#include "evo/types/expression.hpp"
#include "evo/types/headers.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::int64_t bytes_per_token = 3;
constexpr std::size_t max_snippets = 6;
constexpr std::size_t max_descriptions = 8;

/// How much of what is optional a prompt holds.
struct PromptBudget {
  std::size_t techniques;
  std::size_t ideas;
  bool advice;
  bool library_headers = false;
};
constexpr std::array<PromptBudget, 7> prompt_budgets{{{10, 12, true, true},
                                                      {10, 12, true},
                                                      {4, 8, true},
                                                      {2, 4, true},
                                                      {1, 4, false},
                                                      {0, 2, false},
                                                      {0, 0, false}}};

/// The fields that are cut, in this order, when even the barest prompt is too long.
constexpr std::array truncated_fields{"unusable_reply",  "headers",    "inputs_source",
                                      "baseline_source", "definition", "feedback",
                                      "parent_source",   "idea"};

std::string without_code(std::string_view text) {
  std::string prose;
  bool in_code = false;
  for (const std::string_view line : split(text, '\n')) {
    const bool is_fence = line.starts_with("```");
    if (!is_fence && !in_code) prose.append(line).append("\n");
    in_code = in_code != is_fence;
  }
  return std::string(trim(prose));
}

std::string text_of(const std::vector<const Technique*>& techniques, std::size_t max_count,
                    bool with_code) {
  std::string text;
  for (std::size_t i = 0; i < std::min(max_count, techniques.size()); ++i) {
    const Technique& technique = *techniques[i];
    text += fmt::format("### {}\n\n{}\n\n", technique.title,
                        with_code ? technique.text : without_code(technique.text));
  }
  return std::string(trim(text));
}

/// Each once. An agent would otherwise spend its first turns on asking for them.
std::string headers_of(const std::vector<const Technique*>& techniques) {
  std::set<std::string> names;
  for (const Technique* each : techniques) names.insert(each->headers.begin(), each->headers.end());
  std::string text;
  for (const std::string& name : names) {
    text += fmt::format("`kevo/{}`:\n\n```cpp\n{}\n```\n\n", name, trim(library_files().at(name)));
  }
  return std::string(trim(text));
}

/// What the problem needs, whatever the parent does, in words that the playbook has as keywords.
std::string character_of(const Problem& problem) {
  constexpr double dense_flops_per_byte = 16;
  const auto is_dense = [&](const Case& each) {
    return flops_of(problem, each) > dense_flops_per_byte * bytes_moved(problem, each);
  };
  if (std::ranges::none_of(problem.cases, is_dense)) return "memory-bound";
  const bool is_wide = problem.precision == Precision::fp32 || problem.precision == Precision::tf32;
  return is_wide ? "compute-bound wide-operands" : "compute-bound";
}

/// The text whose keywords choose the playbook's entries.
std::string topic_of(PromptKind kind, const Problem& problem, const PromptInputs& inputs) {
  if (kind == PromptKind::ideas) {
    return fmt::format("{}\n{}\n{}", problem.description, character_of(problem),
                       inputs.nearest_measurement().digest);
  }
  if (!inputs.opening || kind == PromptKind::repair) return inputs.idea + "\n" + inputs.feedback;
  // An opening's task names no technique, but a module's source names its layers.
  const bool is_module = !problem.has_reference() && !problem.baseline_is_truth();
  return fmt::format("{}\nbandwidth {}\n{}", problem.description, character_of(problem),
                     is_module ? definition_listing(problem) : "");
}

std::vector<const Technique*> techniques_for(const Playbook& playbook, PromptKind kind,
                                             const ProblemInfo& info, const PromptInputs& inputs) {
  const Kernel& parent = inputs.parent.kernel;
  return playbook.relevant(info.validation.environment, topic_of(kind, info.problem, inputs),
                           parent.origin == Origin::reference ? "" : parent.candidate.source,
                           kind == PromptKind::ideas ? max_descriptions : max_snippets);
}

/// `text` less at least `bytes`, with a mark where it was cut.
std::string cut_by(std::string_view text, std::size_t bytes) {
  constexpr std::size_t mark = 3;
  return text.size() > bytes + mark ? shortened(text, text.size() - bytes - mark) : "";
}

}  // namespace

std::int64_t estimate_tokens(std::string_view text) {
  return (std::ssize(text) + bytes_per_token - 1) / bytes_per_token;
}

PromptWriter::PromptWriter(Files templates)
    : templates_(std::move(templates)),
      playbook_(templates_),
      branches_(sections("branches.md")),
      ports_(sections("ports.md")),
      openings_(sections("openings.md")) {
  for (const Target target : {Target::cuda, Target::cpu}) {
    strategies_[target] = sections(fmt::format("{}/strategies.md", name_of(target)));
    // Rendering checks hidden sections too, so a fault shows at start-up.
    for (const PromptKind kind : {PromptKind::ideas, PromptKind::code, PromptKind::repair}) {
      write(kind, {.problem = {.target = target}}, {}, 0);
    }
  }
}

PromptText PromptWriter::write(PromptKind kind, const ProblemInfo& info, const PromptInputs& inputs,
                               std::int64_t max_tokens) const {
  const Target target = info.problem.target;
  const auto techniques = techniques_for(playbook_, kind, info, inputs);
  Fields fields = stable_fields(info);
  const bool ports = inputs.opening && has_portable_baseline(info.problem);
  const bool is_shown = info.problem.baseline_is_truth();  // as the definition
  fields["porting"] = ports ? "yes" : "";
  fields["baseline_source"] = ports && !is_shown ? baseline_listing(info.problem) : "";
  fields["strategy"] = strategy(target, inputs.strategy).text;
  fields["branch"] = inputs.branches > 1 ? branches_[inputs.branch % branches_.size()].text : "";
  // Ideas are asked for in plain language.
  const bool with_code = kind != PromptKind::ideas &&
                         (target == Target::cpu || compiles_library(info.validation.environment));
  const bool with_headers = with_code && inputs.tool_use != ToolUse::none;

  PromptText text;
  const auto excess = [&] {
    const std::int64_t bytes = std::ssize(text.stable) + 2 + std::ssize(text.request);
    return static_cast<std::size_t>(
        std::max<std::int64_t>(0, bytes - max_tokens * bytes_per_token));
  };
  for (const PromptBudget& budget : prompt_budgets) {
    for (auto& [name, value] : input_fields(inputs, info.validation.baseline_ms, budget.ideas)) {
      fields[name] = std::move(value);
    }
    fields["techniques"] = text_of(techniques, budget.techniques, with_code);
    fields["library_headers"] =
        with_headers && budget.library_headers ? headers_of(techniques) : "";
    fields["advice"] = budget.advice ? "yes" : "";
    text = fill(kind, target, fields);
    if (excess() == 0) return text;
  }
  for (const char* name : truncated_fields) {
    fields[name] = cut_by(fields[name], excess());
    text = fill(kind, target, fields);
    if (excess() == 0) return text;
  }
  text.stable = cut_by(text.stable, excess());
  if (excess() > 0) text.request = cut_by(text.request, excess());
  return text;
}

const Section& PromptWriter::strategy(Target target, int index) const {
  const std::vector<Section>& strategies = strategies_.at(target);
  return strategies[static_cast<std::size_t>(index) % strategies.size()];
}

const Section& PromptWriter::opening(bool ports, int index) const {
  const std::vector<Section>& tasks = ports ? ports_ : openings_;
  return tasks[static_cast<std::size_t>(index) % tasks.size()];
}

const std::string& PromptWriter::file(const std::string& path) const {
  const auto found = templates_.find(path);
  if (found == templates_.end()) {
    throw Error(
        fmt::format("prompt template {} is missing; reinstall kevo's prompts folder", path));
  }
  return found->second;
}

std::vector<Section> PromptWriter::sections(const std::string& path) const {
  std::vector<Section> found;
  for (const std::string_view line : split(file(path), '\n')) {
    if (line.starts_with("## ")) {
      found.push_back({.name = std::string(trim(line.substr(3)))});
    } else if (!found.empty() && !trim(line).empty()) {
      std::string& text = found.back().text;
      text += fmt::format("{}{}", text.empty() ? "" : " ", trim(line));
    }
  }
  if (found.empty()) {
    throw Error(fmt::format("prompt template {} is empty; give it a `## name` section", path));
  }
  return found;
}

Fields PromptWriter::stable_fields(const ProblemInfo& info) const {
  Fields fields = problem_fields(info);
  std::string& index = fields["playbook"];
  for (const Technique* technique : playbook_.suited_to(info.validation.environment)) {
    index +=
        fmt::format("{}- {}. {}", index.empty() ? "" : "\n", technique->title, technique->summary);
  }
  return fields;
}

PromptText PromptWriter::fill(PromptKind kind, Target target, const Fields& fields) const {
  const auto rendered = [&](const std::string& path) {
    return std::string(trim(render(file(path), fields, path)));
  };
  PromptText text{
      .stable = fmt::format("{}\n\n{}", rendered(fmt::format("{}/contract.md", name_of(target))),
                            rendered("problem.md")),
      .request = rendered(fmt::format("{}.md", name_of(kind)))};
  if (const std::string advice = rendered("agent.md"); !fields.at("agent").empty()) {
    text.request += "\n\n" + advice;
  }
  return text;
}

}  // namespace kevo
