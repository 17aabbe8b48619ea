// The commands by which the user overrules the search. Each can be undone.
#include "cli/commands/commands.hpp"

namespace kevo::cli {
namespace {

int overrule(const Invocation& invocation, api::Method<api::OverruleRequest, api::Overruled> method,
             const char* done, const char* undone) {
  const bool undo = invocation.has("undo");
  const api::Overruled result =
      call(method, {problem_ref(invocation.words[0]), undo, invocation.text("reason").value_or("")},
           tell_event);
  Rows rows;
  if (undo && result.verdict != Verdict::ok) add_row(rows, "still out", result.reason);
  std::vector<Withdrawal> exported = result.withdrawals;
  std::erase_if(exported, [](const Withdrawal& one) { return one.folders.empty(); });
  add_withdrawals(rows, exported);
  result.best ? add_champion(rows, *result.best) : add_row(rows, "best", "none confirmed");
  return finish(invocation, result,
                fmt::format("{} of {} is {}\n{}", short_id(result.id), result.problem,
                            undo ? undone : done, table(rows, "  ")));
}

int reject(const Invocation& invocation) {
  return overrule(invocation, api::reject, "rejected, with all knob variants of its source",
                  "no longer rejected");
}

int pin(const Invocation& invocation) {
  return overrule(invocation, api::pin, "pinned", "no longer pinned");
}

int remove_problems(const Invocation& invocation) {
  const bool undo = invocation.has("undo");
  const auto changed = call(api::remove, {problem_refs(invocation.words), undo});
  return finish(invocation, changed,
                undo ? fmt::format("Brought back {}\n", joined(changed.problems))
                     : fmt::format("Removed {}; `kevo remove {} --undo` brings it all back\n",
                                   joined(changed.problems), joined(changed.problems, " ")));
}

}  // namespace

Commands overrule_commands() {
  return {
      {.usage = "reject ID",
       .summary = "Rule out a kernel and all knob variants of its source",
       .details = std::string("If it is the champion, the fastest confirmed kernel that is left "
                              "takes its place. ") +
                  about_ids,
       .example = "kevo reject 3f9a61 --reason 'not thread-safe'",
       .options = {{"reason", "TEXT", "why; it is kept with the kernel"},
                   {"undo", "", "let it compete again"}},
       .run = reject},
      {.usage = "pin ID",
       .summary = "Make a kernel the champion, even if others are faster",
       .details = std::string("It is confirmed first if need be. The search goes on, and a pinned "
                              "kernel that gives a wrong result is still withdrawn. ") +
                  about_ids,
       .example = "kevo pin 3f9a61",
       .options = {{"undo", "", "make the fastest confirmed kernel the champion again"}},
       .run = pin},
      {.usage = "remove PROBLEM...",
       .summary = "Stop searching problems and hide them everywhere",
       .details = "Nothing is deleted. Adding or running a removed problem also brings it back.",
       .example = "kevo remove my_first_try",
       .options = {{"undo", "", "bring them back, with all that they had"}},
       .run = remove_problems},
  };
}

}  // namespace kevo::cli
