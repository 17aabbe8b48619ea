#include "daemon/agents/turns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/models/wire/document.hpp"
#include "evo/replies/answer.hpp"
#include "evo/replies/reply_parser.hpp"
#include "util/json_codec.hpp"

namespace kevo::agents {
namespace {

constexpr std::size_t max_calls_in_a_turn = 16;
constexpr std::string_view give_up = "give_up";

bool is_accepted_submission(const AgentCall& call) {
  return call.tool == "submit" && !call.is_error && call.time_ms > 0;
}

bool gives_up(const AgentCall& call) {
  return call.tool == give_up && !call.is_error;
}

std::string lesson_in(const AgentCall& call) {
  return std::string(models::Node::parse(call.arguments)["learned"].text());
}

}  // namespace

ToolList with_give_up(ToolList tools) {
  tools.push_back(
      {.name = std::string(give_up),
       .description = "Ends your work on this idea without a submission. Your kernels are kept.",
       .schema =
           R"({"type": "object", "required": ["learned"], "properties": {"learned": {)"
           R"("type": "string", "description": "Why the idea did not pay, with figures."}}})"});
  return tools;
}

void read_turn(Reply& turn, const ToolList& tools, std::string_view parent_source, Target target) {
  if (turn.ending != Ending::complete) return;
  if (turn.form.empty()) {
    TextTurn read = read_calls(turn.text, tools);
    turn.form = "text";
    turn.native = std::exchange(turn.text, std::move(read.prose));
    turn.calls = std::move(read.calls);
  }
  if (turn.calls.empty()) {
    const std::string source = parse_code(turn.text, parent_source, target).source;
    if (source.empty()) return;
    turn.calls = {{.tool = "submit", .arguments = to_text(Json{{"source", source}})}};
  }
  for (std::size_t i = 0; i < turn.calls.size(); ++i) {
    AgentCall& call = turn.calls[i];
    if (call.result) continue;
    if (i >= max_calls_in_a_turn) {
      call.is_error = true;
      call.result = fmt::format("A turn may make at most {} calls.", max_calls_in_a_turn);
    } else if (call.tool == give_up) {
      call.is_error = lesson_in(call).empty();
      call.result = call.is_error ? "Say in `learned` why the idea did not pay." : "Noted.";
    }
  }
}

std::string resolved_arguments(const AgentCall& call, const Turns& turns, const Id& parent) {
  const models::Node arguments = models::Node::parse(call.arguments);
  if (arguments["kernel"].text() != "last") return call.arguments;
  Id last = parent;
  for (const Reply& turn : turns) {
    for (const AgentCall& earlier : turn.calls) {
      if (!earlier.kernel.empty()) last = earlier.kernel;
    }
  }
  if (last.empty()) return call.arguments;
  Json resolved = arguments.copy();
  resolved["kernel"] = last;
  return to_text(resolved);
}

std::optional<Reply> closing_reply(const Turns& turns, int max_turns) {
  Reply last = turns.back();
  const std::vector<AgentCall>& calls = turns.back().calls;
  const bool is_whole = last.ending == Ending::complete;
  last.text = is_whole ? replies::answer_in(last.text) : "";
  const bool first_failed = last.ending == Ending::failed && turns.size() == 1;
  if (first_failed || last.ending == Ending::refused) return last;

  // One failure gets another try, since the request after it starts from a summary.
  const bool keeps_failing =
      last.ending == Ending::failed && turns[turns.size() - 2].ending == Ending::failed;
  last.ending = Ending::complete;
  if (const auto call = std::ranges::find_if(calls, gives_up); call != calls.end()) {
    last.text = lesson_in(*call);
  } else if (std::ranges::any_of(calls, is_accepted_submission)) {
    last.text.clear();  // The tool has kept its lesson.
  } else if (keeps_failing || (is_whole && calls.empty())) {
    return last;
  } else if (last.turn >= max_turns) {
    last.text = fmt::format("The agent ran out of its {} turns. {}", max_turns, last.text);
  } else {
    return std::nullopt;
  }
  return last;
}

std::string note_after(const Reply& turn, int max_turns) {
  return fmt::format(
      "{}Turn {} of {} is next.{}",
      turn.ending == Ending::truncated
          ? "Your last turn was cut off at the length limit, and none of it was carried out. Think "
            "less, and change less at a time. "
          : "",
      turn.turn + 1, max_turns,
      turn.turn + 1 < max_turns
          ? ""
          : " It is your last, so `submit` your best kernel or `give_up`, with what you learned.");
}

}  // namespace kevo::agents
