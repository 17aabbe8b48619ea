// The text form of calls, the rules that end a branch, and a conversation that outgrows its window.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "daemon/agents/transcript.hpp"
#include "evo/prompts/prompt_writer.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::agents {
namespace {

using Catch::Contains;

ToolList few_tools() {
  const std::string schema =
      R"({"properties": {"kernel": {"type": "string"}, "source": {"type": "string"},
      "edits": {"type": "array"}, "knobs": {"type": "object"}, "case": {"type": "integer"},
      "learned": {"type": "string"}}})";
  return with_give_up(
      {{"evaluate", "Times it.", schema}, {"profile", "", schema}, {"submit", "", schema}});
}

Reply turn_of(const std::string& text, int number = 1) {
  Reply turn{.text = text, .turn = number};
  read_turn(turn, few_tools(), "", Target::cpu);
  return turn;
}

TEST_CASE("calls are read from text as models write and editors save it") {
  const std::string clean =
      "First the plain loop.\n\n"
      "### CALL evaluate\ncase: 2\n\n```cpp\nvoid run(Args a) {\ncase: puts(\"\\n\");\n}\n```\n\n"
      "Then a variant.\n"
      "**CALL submit**\nkernel: `0012`\nknobs: {\"TILE\": 8}\n"
      "```\n<<<<<<< SEARCH\nkernel: a\n=======\nb\n>>>>>>> REPLACE\n```\n"
      "learned: Tiles pay,\nup to 8.\n";
  const std::string text =
      GENERATE_COPY(as<std::string>(), clean, "\xEF\xBB\xBF" + replace_all(clean, "\n", "\r\n"),
                    std::string(trim(clean)));
  const TextTurn turn = read_calls(text, few_tools());
  CHECK(turn.prose == "First the plain loop.\n\nThen a variant.");
  REQUIRE(turn.calls.size() == 2);
  CHECK(turn.calls[0].tool == "evaluate");
  CHECK(Json::parse(turn.calls[0].arguments) ==
        Json{{"case", 2}, {"source", "void run(Args a) {\ncase: puts(\"\\n\");\n}\n"}});
  CHECK(Json::parse(turn.calls[1].arguments) == R"({"kernel": "0012", "knobs": {"TILE": 8},
      "edits": [{"search": "kernel: a\n", "replace": "b\n"}], "learned": "Tiles pay,\nup to 8."})"_json);
  for (const AgentCall& call : turn.calls) {
    CHECK(read_calls(call_text(call), few_tools()).calls.at(0).arguments == call.arguments);
  }
}

TEST_CASE("the guide's own example is read as three sound calls") {
  const std::vector<AgentCall> calls = read_calls(text_form_guide({}), few_tools()).calls;
  REQUIRE(calls.size() == 3);
  CHECK(std::ranges::none_of(calls, &AgentCall::is_error));
}

TEST_CASE("a malformed call gets a short error, and the others are still made") {
  const auto [text, error] = GENERATE(
      table<std::string, std::string>({{"CALL evalute\n", "did you mean 'evaluate'"},
                                       {"CALL evaluate\n```cpp\nvoid run(", "never closed"},
                                       {"CALL evaluate\n```\na\n```\n```\nb\n```\n", "two sources"},
                                       {"CALL evaluate\ncase: 1\ncase: 2\n", "given twice"},
                                       {"CALL evaluate\n<<<<<<< SEARCH\na\n", "edit 1 has no"},
                                       {"CALL give_up\n", "Say in `learned`"}}));
  const Reply turn = turn_of("CALL profile\nkernel: last\n" + text);
  REQUIRE(turn.calls.size() == 2);
  CHECK(!turn.calls[0].result);
  CHECK(turn.calls[1].is_error);
  CHECK_THAT(turn.calls[1].result.value(), Contains(error));
}

TEST_CASE("only the first 16 calls of a turn are made") {
  std::string text;
  for (int i = 0; i < 20; ++i) text += "CALL profile\n";
  CHECK(std::ranges::count(turn_of(text).calls, false, &AgentCall::is_error) == 16);
}

TEST_CASE("the kernel `last` is that of the latest call, or else the parent") {
  Turns turns{turn_of("CALL evaluate\nkernel: last\nCALL profile\nkernel: last\n")};
  CHECK(resolved_arguments(turns[0].calls[0], turns, "aa") == R"({"kernel":"aa"})");
  turns[0].calls[0].kernel = "bb";
  CHECK(resolved_arguments(turns[0].calls[1], turns, "aa") == R"({"kernel":"bb"})");
}

TEST_CASE("a branch ends on a right submission, on giving up, and at its budget") {
  Reply submits = turn_of("Here it is.\n```cpp\nvoid run(Args a) {}\n```\n");
  REQUIRE(submits.calls.at(0).tool == "submit");
  submits.calls[0].result = "wrong";
  CHECK(!closing_reply({submits}, 2));
  CHECK_THAT(note_after(submits, 2), Contains("Turn 2 of 2") && Contains("your last"));
  CHECK(closing_reply({submits}, 1));
  submits.calls[0].time_ms = 1;
  CHECK(closing_reply({submits}, 2).value().text.empty());

  CHECK(closing_reply({turn_of("CALL give_up\nlearned: It spills.\n")}, 9).value().text ==
        "It spills.");
  CHECK(closing_reply({turn_of("It cannot pay.")}, 9).value().text == "It cannot pay.");

  const Reply looks = turn_of("CALL profile\n");
  const Reply fails{.ending = Ending::failed, .turn = 2};
  CHECK(closing_reply({fails}, 9).value().ending == Ending::failed);
  CHECK(!closing_reply({looks, fails}, 9));
  CHECK(closing_reply({looks, fails, fails}, 9));
  CHECK(!closing_reply({Reply{.ending = Ending::truncated, .turn = 1}}, 9));
}

Reply long_turn(int number, const std::string& form) {
  Reply turn{.text = fmt::format("Try {}.", number),
             .output_tokens = 2500,
             .turn = number,
             .form = form,
             .native = "[]"};
  turn.calls = {{.tool = "evaluate",
                 .arguments = to_text(Json{{"source", std::string(3000, 's')}}),
                 .result = std::string(3000, 'r'),
                 .kernel = fmt::format("k{}k", number)}};
  turn.note = note_after(turn, 99);
  return turn;
}

TEST_CASE("a long conversation fits its window, and seldom changes what was sent before") {
  const std::string form = GENERATE("anthropic", "text");
  constexpr std::int64_t window = 30'000;
  Turns turns;
  TurnRequest before = next_request({.request = "Q"}, turns, few_tools(), form, window);
  int summaries = 0;
  for (int number = 1; number <= 40; ++number) {
    turns.push_back(long_turn(number, form));
    const TurnRequest now = next_request({.request = "Q"}, turns, few_tools(), form, window);
    CHECK(now.dialogue.turn == number + 1);
    CHECK(estimate_tokens(now.prompt.text()) + 3500 * std::ssize(now.dialogue.turns) <= window);
    const bool only_adds = form == "text"
                               ? now.prompt.request.starts_with(before.prompt.request)
                               : now.prompt.request == before.prompt.request &&
                                     now.dialogue.turns.size() == before.dialogue.turns.size() + 1;
    if (!only_adds) {
      ++summaries;
      CHECK(now.dialogue.turns.empty());
      CHECK_THAT(now.prompt.request, Contains("k1k") && Contains(std::string(3000, 's')) &&
                                         Catch::EndsWith(turns.back().note));
    }
    before = now;
  }
  CHECK(summaries >= 2);
  CHECK(summaries <= 8);
}

TEST_CASE("turns that an API cannot be given back become a summary") {
  const Reply cut{.ending = Ending::truncated, .turn = 2, .form = "openai", .note = "Cut off."};
  for (const Turns& turns :
       {Turns{long_turn(1, "openai"), cut}, Turns{long_turn(1, "anthropic")}}) {
    const TurnRequest request = next_request({}, turns, few_tools(), "openai", 100'000);
    CHECK(request.dialogue.turns.empty());
    CHECK_THAT(request.prompt.request, Contains("k1k") && Contains(turns.back().note));
  }
}

}  // namespace
}  // namespace kevo::agents
