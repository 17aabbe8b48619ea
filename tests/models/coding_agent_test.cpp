// Shell scripts stand in for Claude Code and Codex, and print events of the form that those do.
#include <catch2/catch.hpp>

#include "tests/models/pool_fixture.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

ModelSettings stand_in(CodingAgent agent, const std::string& script) {
  ModelSettings model = model_at("", Api::command);
  model.usd_per_mtok.reset();
  model.coding_agent = agent;
  model.command = {"sh", "-c", script, "stand-in"};
  return model;
}

std::string printing(const std::string& transcript) {
  return "cat '" + (source_dir() / "tests/fuzz/corpus/transcript" / transcript).string() + ".txt'";
}

void send_branch(Pool& pool) {
  pool.send_prompt({.id = "1",
                    .problem = "p",
                    .kind = PromptKind::code,
                    .model = "m",
                    .stable = "the contract",
                    .request = "the idea",
                    .tool_use = ToolUse::own,
                    .turns = 5});
}

TEST_CASE("a coding agent gets kevo's tools and no others, no key, and a folder that is removed") {
  const CodingAgent agent = GENERATE(CodingAgent::claude_code, CodingAgent::codex);
  const Variable key("ANTHROPIC_API_KEY", "would-be-charged");
  const Variable other_key("CODEX_API_KEY", "would-be-charged");
  const ScratchFolder logs;
  const std::string log = logs.path() / "log";
  Pool pool({stand_in(agent, R"({ pwd; printf '%s\n' "$@"; env; cat - ./*; } > ')" + log + "'; " +
                                 printing(std::string(name_of(agent))))});
  send_branch(pool);
  const Reply reply = pool.reply();
  CHECK(reply.text == "Tiles help.");
  CHECK(reply.input_tokens == 260);
  CHECK(reply.output_tokens == 14);

  const std::string seen = read_file(log);
  CHECK_FALSE(std::filesystem::exists(seen.substr(0, seen.find('\n'))));
  CHECK_THAT(seen, Contains("the contract") && Contains("the idea") && Contains("--calls=5") &&
                       Contains("--prompt=1") && !Contains("would-be-charged"));
  if (agent == CodingAgent::codex) {
    CHECK_THAT(seen, Contains("\n--sandbox=read-only\n") && Contains("features.shell_tool=false"));
  } else {
    CHECK_THAT(seen, Contains("\n--tools=\n") && Contains("\n--max-turns=8\n") &&
                         Contains("CLAUDE_CODE_DISABLE_ATTACHMENTS=1"));
  }

  pool.send();  // a prompt for ideas
  pool.reply();
  CHECK_THAT(read_file(log), !Contains("--prompt="));
}

TEST_CASE("a coding agent at its usage limit is left alone, and then gets the prompt again") {
  const auto [agent, quiet] = GENERATE(std::pair(CodingAgent::claude_code, 50 * minute),
                                       std::pair(CodingAgent::codex, 40 * second));
  const ScratchFolder logs;
  const std::string mark = logs.path() / "tried";
  const std::string name(name_of(agent));
  Pool pool({stand_in(agent, "if mkdir '" + mark + "'; then " + printing(name + "-limit") +
                                 "; exit 1; else " + printing(name) + "; fi")});
  send_branch(pool);
  CHECK_THAT(pool.trouble(), Contains("hit your") && Contains("when the limit ends"));
  CHECK_FALSE(pool.status().available);
  pool.advance(quiet);
  let_it_run();
  CHECK(pool.replies() == 0);
  pool.advance(2 * hour);
  CHECK(pool.reply().text == "Tiles help.");
}

TEST_CASE("a coding agent that loops is stopped, and one that cannot start says why") {
  Pool looping({stand_in(CodingAgent::codex, "for i in $(seq 20); do " + printing("codex") +
                                                 " | head -2; done; exec sleep 600")});
  send_branch(looping);
  CHECK(looping.reply().detail == "it went on past its limit on tool calls");

  Pool old({stand_in(CodingAgent::claude_code, "echo \"unknown option $1\" >&2; exit 1")});
  send_branch(old);
  CHECK_THAT(old.trouble(), Contains("unknown option --print") && Contains("install or update"));
}

}  // namespace
}  // namespace kevo::test
