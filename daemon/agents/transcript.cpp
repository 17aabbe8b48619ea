#include "daemon/agents/transcript.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "evo/prompts/prompt_writer.hpp"
#include "util/text.hpp"

namespace kevo::agents {
namespace {

constexpr std::size_t max_summed_up_length = 500;
constexpr std::size_t whole = std::string::npos;

/// With each result cut to `max_length`.
std::string result_listing(const Reply& turn, std::size_t max_length) {
  std::string text;
  for (const AgentCall& call : turn.calls) {
    if (!call.result) continue;
    text += fmt::format("## {} of {}{}\n\n{}\n\n", call.is_error ? "Error" : "Result",
                        shortened(call.tool, 60),
                        call.kernel.empty() ? "" : ", on the kernel " + call.kernel,
                        shortened(trim(*call.result), max_length));
  }
  return text;
}

/// With a `max_length` for its prose and each result, it has no code.
std::string turn_text(const Reply& turn, std::size_t max_length = whole) {
  std::string text = fmt::format("# Turn {}\n\n", turn.turn);
  if (turn.ending != Ending::complete) {
    text += fmt::format("(The reply is {}: {})\n\n", name_of(turn.ending), turn.detail);
  } else if (!trim(turn.text).empty()) {
    text += shortened(trim(turn.text), max_length) + "\n\n";
  }
  for (const AgentCall& call : turn.calls) text += call_text(call, max_length == whole) + '\n';
  return text + result_listing(turn, max_length);
}

/// The latest turn gets up to half of the room, and the oldest go first.
std::string summary_of(std::span<const Reply> turns, std::int64_t max_tokens) {
  const Reply& latest = turns.back();
  std::string text = turn_text(latest);
  for (std::size_t length = text.size(); length > 0 && estimate_tokens(text) > max_tokens / 2;
       length /= 2) {
    text = turn_text(latest, length);
  }
  for (auto turn = turns.rbegin() + 1; turn != turns.rend(); ++turn) {
    const std::string brief = turn_text(*turn, max_summed_up_length);
    if (estimate_tokens(brief) + estimate_tokens(text) > max_tokens) break;
    text.insert(0, brief);
  }
  while (estimate_tokens(text) > max_tokens && text.size() > max_summed_up_length) {
    text = shortened(text, text.size() / 2) + "\n\n";
  }
  return fmt::format(
      "\n\n# Your work so far\n\nThis is a shortened record of your turns. The tool `kernel` gives "
      "the source of any kernel in it.\n\n{}{}",
      text, latest.note);
}

}  // namespace

std::string results_text(const Reply& turn) {
  return std::string(trim(result_listing(turn, whole) + turn.note));
}

Reply transcript_of(const Turns& turns) {
  const Reply& last = turns.back();
  Reply all{.prompt = last.prompt, .model = last.model, .created = last.created, .turn = last.turn};
  for (const Reply& turn : turns) {
    all.text += turn_text(turn);
    all.input_tokens += turn.input_tokens;
    all.output_tokens += turn.output_tokens;
    all.usd += turn.usd;
  }
  return all;
}

TurnRequest next_request(Prompt prompt, const Turns& turns, const ToolList& tools,
                         std::string_view form, std::int64_t max_tokens) {
  const bool as_text = form == "text";
  const std::string guide = text_form_guide(tools);
  std::int64_t room = max_tokens - estimate_tokens(prompt.text());
  if (as_text) {
    room -= estimate_tokens(guide);
  } else {
    for (const api::ToolInfo& tool : tools) room -= estimate_tokens(tool.description + tool.schema);
  }
  const std::int64_t summary_tokens = room / 2;

  std::size_t first_kept = 0;
  std::int64_t used = 0;
  for (std::size_t i = 0; i < turns.size(); ++i) {
    const Reply& turn = turns[i];
    const std::int64_t results = estimate_tokens(results_text(turn));
    // The output holds reasoning that the text does not show.
    used += std::max(estimate_tokens(turn_text(turn)), as_text ? 0 : turn.output_tokens + results);
    if (used <= room && (as_text || (turn.form == form && !turn.native.empty()))) continue;
    first_kept = i + 1;
    used = summary_tokens;
  }

  const std::span<const Reply> kept = std::span(turns).subspan(first_kept);
  Dialogue dialogue{.turn = static_cast<int>(turns.size()) + 1};
  if (as_text) prompt.request += "\n\n" + std::string(trim(guide));
  if (first_kept > 0)
    prompt.request += summary_of(std::span(turns).first(first_kept), summary_tokens);
  if (as_text) {
    for (const Reply& turn : kept) prompt.request += "\n\n" + turn_text(turn) + turn.note;
  } else {
    dialogue.tools = tools;
    dialogue.turns.assign(kept.begin(), kept.end());
  }
  return {std::move(prompt), std::move(dialogue)};
}

}  // namespace kevo::agents
