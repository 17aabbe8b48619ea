// The commands that bring in kernels, ideas and replies from outside.
#include "cli/commands/commands.hpp"

namespace kevo::cli {
namespace {

api::Submission submission_of(const Invocation& invocation) {
  return {problem_ref(invocation.words[0]), file_argument(invocation.words[1]),
          invocation.text("idea").value_or("")};
}

int check(const Invocation& invocation) {
  const api::Checked result = call(api::check, submission_of(invocation));
  const bool ok = result.verdict == Verdict::ok;
  Rows rows{{"verdict", styled(ok ? Style::good : Style::bad, name_of(result.verdict))}};
  ok ? add_figures(rows, result) : add_row(rows, "reason", result.reason);
  add_row(rows, "device", result.conditions.device);
  add_measurement(rows, result.measurement);
  add_checks(rows, result.errors, result.checks);
  add_caveats(rows, result.conditions);
  return finish(invocation, result, table(rows), ok);
}

int compile_file(const Invocation& invocation) {
  const api::CompiledKernel result = call(
      api::compile_kernel, {problem_ref(invocation.words[0]), invocation.text("arch").value_or(""),
                            file_argument(invocation.words[1]), invocation.has("assembly")});
  const bool ok = result.verdict == Verdict::ok;
  std::string text = ok ? fmt::format("It compiles for {}.\n", result.architecture)
                        : styled(Style::bad, name_of(result.verdict)) + '\n';
  std::string mix;
  for (const auto& [kind, count] : result.instructions) {
    mix += fmt::format("{} {} {}", mix.empty() ? "Instructions:" : ",", kind, count);
  }
  for (const std::string& part : {result.reason, result.report, result.notes, mix}) {
    if (!part.empty()) text += part + '\n';
  }
  return finish(invocation, result, text + result.assembly, ok);
}

int show_prompt(const Invocation& invocation) {
  const api::PromptPreview preview = call(
      api::preview_prompt, {problem_ref(invocation.words[0]), invocation.text("arch").value_or(""),
                            invocation.text("idea").value_or("")});
  return finish(invocation, preview, preview.text + '\n');
}

int submit(const Invocation& invocation) {
  const api::Submitted result = call(api::submit, submission_of(invocation));
  std::ranges::for_each(result.notes, warn);
  const std::string hint = fmt::format("; `kevo run {}` will judge it", result.problem);
  return finish(invocation, result,
                fmt::format("Queued {}{}\n", result.id, result.state == "searching" ? "" : hint));
}

int suggest(const Invocation& invocation) {
  const api::Submitted result = call(
      api::suggest, {.problem = problem_ref(invocation.words[0]), .idea = invocation.words[1]});
  std::ranges::for_each(result.notes, warn);
  return finish(invocation, result,
                fmt::format("The idea {} is first in line{}\n", result.id,
                            result.has_model ? "" : ", and waits for a model to be configured"));
}

int ask(const Invocation& invocation) {
  const auto prompts = call(api::ask, {problem_refs(invocation.words)});
  Rows rows{{"ID", "KIND", "PROBLEM", "MODEL"}};
  if (std::ranges::any_of(prompts, &api::PromptDetails::turn)) rows[0].emplace_back("TURN");
  for (const auto& one : prompts) {
    rows.push_back({short_id(one.id), one.kind, one.problem, one.model});
    if (one.turn > 0) rows.back().push_back(fmt::format("{} of {}", one.turn, one.turns));
    rows.back().resize(rows[0].size());
  }
  return finish(
      invocation, prompts,
      prompts.empty()
          ? "No prompt is waiting. `kevo run` makes them for a model with api = \"exchange\".\n"
          : table(rows) + "\nRead one with `kevo show ID`, and answer with `kevo tell ID FILE`.\n");
}

std::string turn_report(const api::Told& told) {
  if (told.state == api::PromptState::needs_turn) return told.results + '\n';
  return told.results + (told.results.empty() ? "" : "\n\n") +
         (told.state == api::PromptState::closed
              ? "The branch has ended.\n"
              : "The turn waits for its device: `kevo run --until-idle` there carries it out.\n");
}

int tell(const Invocation& invocation) {
  const api::Told told =
      call(api::tell, {invocation.words[0], file_argument(invocation.words[1]),
                       invocation.has("force"), invocation.whole_number("tokens")});
  if (told.turn > 0) return finish(invocation, told, turn_report(told));
  std::string text;
  for (const Id& kernel : told.kernels) text += "Queued the kernel " + short_id(kernel) + '\n';
  for (const api::PromptDetails& prompt : told.prompts) {
    text += fmt::format("Opened the {} prompt {}\n", prompt.kind, short_id(prompt.id));
  }
  if (text.empty()) text = "The reply is archived, but it held no new idea or usable code\n";
  return finish(invocation, told, text);
}

}  // namespace

Commands contribute_commands() {
  const Option architecture{"arch", "ARCH", "for this kind of GPU, such as sm_90a"};
  return {
      {.usage = "compile PROBLEM FILE",
       .summary = "Compile one kernel with no GPU, and show its registers and spills",
       .details = "Nothing is stored. The exit status is 0 only if it compiles. A FILE of - is "
                  "standard input.",
       .example = "kevo compile softmax my_softmax.cu --arch sm_90a",
       .options = {architecture, {"assembly", "", "also print its SASS, or the CPU's assembly"}},
       .run = compile_file},
      {.usage = "check PROBLEM FILE",
       .summary = "Compile, verify and time one kernel, and store nothing",
       .details = "The exit status is 0 only for the verdict ok. A FILE of - is standard input.",
       .example = "kevo check softmax my_softmax.cu",
       .run = check},
      {.usage = "submit PROBLEM FILE",
       .summary = "Queue a kernel of your own for the search",
       .details = "The kernel is judged before the others. A FILE of - is standard input.",
       .example = "kevo submit softmax my_softmax.cu --idea 'one row a cluster'",
       .options = {{"idea", "TEXT", "what the kernel tries"}},
       .run = submit},
      {.usage = "suggest PROBLEM TEXT",
       .summary = "Have the model try an idea of yours next",
       .example = "kevo suggest softmax 'keep the row in registers'",
       .run = suggest},
      {.usage = "prompt PROBLEM",
       .summary = "Show what a model would be asked, with no GPU and no model",
       .details =
           "It is a prompt for ideas, on the champion or else on the reference. Nothing is stored.",
       .example = "kevo prompt softmax --arch sm_90a",
       .options = {architecture, {"idea", "TEXT", "show the prompt for this idea's code instead"}},
       .run = show_prompt},
      {.usage = "ask [PROBLEM...]",
       .summary = "List the prompts that wait for a reply from you or your agent",
       .details =
           "A model with api = \"exchange\" gets its prompts this way. --json includes their "
           "text, and `kevo show ID` prints one.",
       .example = "kevo ask --json",
       .run = ask},
      {.usage = "tell PROMPT FILE",
       .summary = "Reply to a prompt, by the id that `kevo ask` lists",
       .details =
           "A FILE of - is standard input. A reply that holds no idea or kernel is refused "
           "with the reason, and the prompt stays open. For a turn of a conversation, it carries "
           "out the tool calls that it can on this machine, and prints their results.",
       .example = "kevo tell 3f9a61 reply.md",
       .options = {{"force", "", "take such a reply too, as from any other model"},
                   {"tokens", "N",
                    "the output tokens that the reply took; else they are estimated"}},
       .run = tell},
  };
}

}  // namespace kevo::cli
