// What the search does for agents, and what single replies are told of the tools' findings.
#include <catch2/catch.hpp>

#include "evo/search/history.hpp"
#include "tests/search/rig.hpp"

namespace kevo::test {
namespace {

TEST_CASE("an agent's last words are its lesson, which later prompts hold, and never code") {
  Rig rig({.branches = 1});
  rig.models[0].tool_use = GENERATE(ToolUse::conversation, ToolUse::own);
  rig.models[0].turns = 7;
  rig.begin();
  const Kernel parent = rig.plant(source_named("base"), timed(9));
  const auto suggest = [&](const std::string& text) {
    return rig.keep(rig.search->suggest("scale", text, rig.models, rig.now)).prompts.at(0);
  };
  const Prompt prompt = suggest("Prefetch the next tile");
  CHECK(prompt.tool_use == rig.models[0].tool_use);
  CHECK(has(prompt.request, parent.id));
  CHECK(has(prompt.request, "7 turns") == (prompt.tool_use == ToolUse::conversation));
  CHECK(!has(prompt.request, "Answer with"));

  const Step step = rig.reply(prompt, "The loads were never late.");
  CHECK(step.prompts.empty());
  CHECK(step.ideas.at(0).failures == 1);
  CHECK(has(suggest("Unroll").request, "Learned: The loads were never late."));
  const Prompt for_ideas = rig.ideas_prompt_on(parent);
  CHECK(for_ideas.tool_use == ToolUse::none);
  CHECK(has(for_ideas.request, "Learned: The loads were never late."));
}

TEST_CASE("an agent's prompt has the library's headers that its idea needs, if they fit") {
  Rig rig({.branches = 1});
  rig.begin();
  const auto shows_headers = [&](const std::string& idea) {
    const Step step = rig.keep(rig.search->suggest("scale", idea, rig.models, rig.now));
    return has(step.prompts.at(0).request, "void wgmma_commit()");
  };
  CHECK_FALSE(shows_headers("Use wgmma"));
  rig.models[0].tool_use = ToolUse::conversation;
  CHECK(shows_headers("Use wgmma"));
  CHECK_FALSE(shows_headers("Unroll"));
  rig.models[0].prompt_tokens = 30'000;
  CHECK_FALSE(shows_headers("Use wgmma"));
}

TEST_CASE("an agent's kernel gets a repair prompt if it fails where the agent did not see it") {
  Rig rig;
  rig.begin();
  Kernel kernel = rig.implement("Prefetch", source_named("racy"));
  kernel.conversation = "its conversation";
  const Judgement race{.verdict = Verdict::wrong, .feedback = "racecheck found a race"};
  SECTION("not in its screening") {
    CHECK(rig.judge(kernel, race).prompts.empty());
  }
  SECTION("in its confirmation") {
    rig.judge(kernel, timed(9));
    const Step step = rig.confirm(kernel, {.judgement = race});
    CHECK(has(step.prompts.at(0).request, race.feedback));
  }
}

TEST_CASE("an idea keeps each lesson once, and the latest when there are many") {
  Idea idea;
  add_lesson(idea, " One\nline. ");
  add_lesson(idea, "One\nline.");
  add_lesson(idea, "");
  CHECK(idea.learned == "One line.");
  for (char letter = 'a'; letter <= 'z'; ++letter) add_lesson(idea, std::string(5000, letter));
  CHECK(idea.learned.size() <= 2000);
  CHECK(has(idea.learned, "yyy...\nzzz"));
}

TEST_CASE("every turn counts towards the backoff of a problem that does not gain") {
  Rig rig;
  rig.models[0].tool_use = ToolUse::conversation;
  rig.begin();
  const Prompt prompt = rig.keep(rig.search->suggest("scale", "Try", rig.models, 0)).prompts.at(0);
  for (int turn = 1; turn <= 24; ++turn) {
    CHECK(!rig.search->backoff("scale", {.usd_without_gain = 10}, rig.now).waits);
    rig.search->on_turn(prompt, {.usd = 1, .turn = turn}, rig.now);
  }
  CHECK(rig.search->backoff("scale", {.usd_without_gain = 10}, rig.now).waits);
}

TEST_CASE("a single reply's prompt has the profile of its parent's confirmation") {
  Rig rig;
  rig.begin();
  const Kernel parent = rig.plant(source_named("base"), timed(9));
  Confirmation confirmation{.judgement = timed(9), .time_ms = {9, 9, 9}, .crowned = true};
  confirmation.judgement.measurement->digest = "The compiler notes: C7510.\nProfiled: dram 31.";
  rig.confirm(parent, confirmation);
  const Step step = rig.keep(rig.search->suggest("scale", "Try", rig.models, rig.now));
  for (const Prompt& prompt : {step.prompts.at(0), rig.ideas_prompt_on(parent)}) {
    CHECK(has(prompt.request, "The compiler notes: C7510.\nProfiled: dram 31."));
  }
}

}  // namespace
}  // namespace kevo::test
