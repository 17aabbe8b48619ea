// The tools that read the problem, the playbook, the library and the archive.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/tools/kernels.hpp"
#include "daemon/tools/wording.hpp"
#include "evo/prompts/prompt_writer.hpp"
#include "evo/types/headers.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::tools {
namespace {

constexpr std::int64_t max_problem_tokens = 40'000;
constexpr std::size_t max_list_bytes = 12'000;
constexpr std::size_t techniques_for_a_topic = 2;

std::size_t list_limit(const Call& call) {
  return static_cast<std::size_t>(call.arguments.integer("limit", 10));
}

void answer_list(Call& call, const std::string& list, const char* if_empty) {
  call.answer(list.empty() ? if_empty : shortened(list, max_list_bytes));
}

void list_problems(Call& call) {
  std::string text;
  for (const std::string& name : call.problems) {
    call.problem = name;
    const Validation& validation = call.added().record.validation;
    const Id champion = call.store().standings(name)->champion();
    text += fmt::format(
        "- {} on {}: {} The baseline takes {}. {}\n", name, validation.environment.device,
        headline(call.added().problem->description, 120), time_text(validation.baseline_ms),
        champion.empty() ? "No champion yet."
                         : fmt::format("Champion {}: {}.", short_id(champion),
                                       time_text(call.time_ms(champion))));
  }
  answer_list(call, text, "There is none. The user adds one with `kevo add PROBLEM`.");
}

void read_problem(Call& call) {
  const ProblemInfo info{*call.added().problem, call.added().record.validation};
  call.answer(fmt::format("{}\n\nThe baseline, {}, takes {}.",
                          PromptWriter(call.store().templates())
                              .write(PromptKind::code, info, {}, max_problem_tokens)
                              .stable,
                          info.validation.baseline, time_text(info.validation.baseline_ms)));
}

void read_playbook(Call& call) {
  const Playbook playbook(call.store().templates());
  const Environment& where = call.added().record.validation.environment;
  const std::string topic = folded_name(call.arguments.text("topic"));
  std::vector<const Technique*> found;
  std::string index;
  for (const Technique* technique : playbook.suited_to(where)) {
    index += fmt::format("- {}: {}. {}\n", technique->name, technique->title, technique->summary);
    if (technique->name == topic || folded_name(technique->title) == topic)
      found.push_back(technique);
  }
  if (found.empty() && !topic.empty())
    found = playbook.relevant(where, topic, "", techniques_for_a_topic);
  std::string text = found.empty() ? "Give one of these names as `topic`:\n" + index : "";
  for (const Technique* technique : found)
    text += fmt::format("## {}\n\n{}\n\n", technique->title, technique->text);
  call.answer(text);
}

void read_library(Call& call) {
  if (!compiles_library(call.added().record.validation.environment)) {
    return call.answer(
        "This problem's kernels cannot use kevo's library, which is for CUDA 12.5 and later.");
  }
  const std::string wanted = std::filesystem::path(call.arguments.text("header")).stem();
  std::string index = "Give one of these as `header`:\n";
  for (const auto& [name, text] : library_files()) {
    const std::filesystem::path file = std::filesystem::path(name).filename();
    if (file.stem() == wanted) return call.answer(text);
    std::string_view comment = std::string_view(text).substr(0, text.find("\n#"));
    if (!comment.starts_with("// ")) comment = "// ";
    index +=
        fmt::format("- kevo/{}: {}\n", file.string(),
                    first_sentence(replace_all(std::string(comment.substr(3)), "\n//", ""), 200));
  }
  call.answer(index);
}

std::string idea_headline(const Call& call, const Kernel& kernel, std::size_t limit) {
  const std::optional<Idea> idea =
      kernel.idea.empty() ? std::nullopt : call.archive().idea(kernel.idea);
  return idea ? " Idea: " + headline(idea->text, limit) : "";
}

void list_kernels(Call& call) {
  constexpr std::size_t looked_at = 400;
  const ProblemRecord& record = call.added().record;
  const bool newest = call.arguments.text("order") == "newest";
  const Page page = newest ? call.archive().newest_kernels(record.name, looked_at)
                           : call.archive().fastest_kernels(record.name, record.context, looked_at);
  const Id champion = call.store().standings(record.name)->champion();
  std::set<Id> sources;
  std::string text;
  for (const Id& id : page.ids) {
    if (sources.size() == list_limit(call)) break;
    const Kernel kernel = call.archive().kernel(id).value();
    if (!sources.insert(source_id(kernel)).second) continue;
    const std::optional<Judgement> judgement = call.verdict(id);
    std::string outcome(judgement ? name_of(judgement->verdict) : "not judged yet");
    if (judgement && judgement->measurement) outcome = time_text(judgement->measurement->time_ms);
    text +=
        fmt::format("- {}: {}, by {}.{}\n", kernel_name(id, kernel.candidate), outcome,
                    kernel.model.empty() ? name_of(kernel.origin) : std::string_view(kernel.model),
                    idea_headline(call, kernel, 160));
  }
  if (!champion.empty()) text.insert(0, "The champion is " + short_id(champion) + ".\n");
  answer_list(call, text, "There is none yet. Start from the definition that `problem` shows.");
}

void read_kernel(Call& call) {
  const Kernel kernel = named_kernel(call);
  call.kernel = kernel.id;
  call.answer(fmt::format(
      "{}{}{}{}\n```cpp\n{}\n```", verdict_text(call, kernel), confirmation_text(call, kernel.id),
      kernel.parents.empty() ? "It has no parent."
                             : "Its parent is " + short_id(kernel.parents[0]) + '.',
      idea_headline(call, kernel, 1000), kernel.candidate.source));
}

void list_ideas(Call& call) {
  const ProblemRecord& record = call.added().record;
  std::string text;
  for (const Id& id : call.archive().best_ideas(record.name, list_limit(call)).ids) {
    const Idea idea = in_context(call.archive().idea(id).value(), call.archive(), record.context,
                                 record.validation.baseline_ms);
    text += fmt::format("- {}\n  {}, {} failed.", shortened(replace_all(idea.text, "\n", " "), 400),
                        counted(idea.attempts, "attempt"), idea.failures);
    if (!idea.best_kernel.empty()) text += fmt::format(" Best: {}.", short_id(idea.best_kernel));
    if (idea.gain) text += fmt::format(" {:.3g}x as fast as before.", *idea.gain);
    if (!idea.learned.empty())
      text += " Learned: " + shortened(replace_all(idea.learned, "\n", " "), 800);
    text += '\n';
  }
  answer_list(call, text, "No idea has been tried yet.");
}

}  // namespace

std::vector<Tool> reading_tools() {
  const Parameter limit{"limit", Kind::integer, "How many; 10 by default.", false, 1, 40};
  std::vector<Tool> tools{
      {.name = "problems",
       .description = "Lists the problems, each with its device, baseline and champion.",
       .run = list_problems,
       .has_problem = false},
      {"problem",
       "Gives the kernel contract, how kernels are judged, the device, and the problem's signature "
       "and definition.",
       {},
       read_problem},
      {"playbook",
       "Lists the techniques that suit the device, or explains one with code.",
       {{"topic", Kind::text, "A technique's name, or a few keywords."}},
       read_playbook},
      {"library",
       "Lists the headers of kevo's library for CUDA kernels, or gives one.",
       {{"header", Kind::text, "Such as `wgmma.cuh`."}},
       read_library},
      {"kernels",
       "Lists archived kernels, one for each source.",
       {{"order", Kind::text, "`fastest` by default.", false, 0, 10, {"fastest", "newest"}}, limit},
       list_kernels},
      {"kernel",
       "Gives a kernel's source, verdict, parent and idea.",
       {kernel_id_parameter()},
       read_kernel},
      {"ideas",
       "Lists the ideas that have been tried, the best first, with their gains and what was "
       "learned.",
       {limit},
       list_ideas}};
  for (Tool& tool : tools) tool.read_only = true;
  return tools;
}

}  // namespace kevo::tools
