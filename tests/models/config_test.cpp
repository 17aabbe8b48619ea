#include "daemon/config/config.hpp"

#include <catch2/catch.hpp>

#include "daemon/config/known_models.hpp"
#include "tests/models/pool_fixture.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

const std::string local = "[[models]]\nname = 'm'\napi = 'openai'\nurl = 'http://127.0.0.1/v1'\n";

const KnownModels& known() {
  static const KnownModels models(source_dir() / "etc");
  return models;
}

Config parse(std::string_view text) {
  return parse_config(text, "kevo.toml", known());
}

/// Only looks the name up: no test gives the result to a pool.
ModelSettings named(const std::string& name, const std::optional<std::string>& price = {},
                    const BudgetSettings& budget = {.tokens = 1}) {
  return models_for_run({}, {.name = name, .price = price}, budget, known()).at(0);
}

TEST_CASE("the smallest useful config has a budget and a model") {
  const Config config = parse(R"(
[budget]
usd = 20                      # a hard cap that survives restarts

[[models]]
name = "some-model"
api = "openai"
url = "http://127.0.0.1:8080/v1"
key_env = "OPENAI_API_KEY"    # optional
usd_per_mtok = { input = 1.25, output = 10 }
)");
  CHECK(config.budget.usd == 20);
  CHECK_FALSE(config.budget.tokens);
  REQUIRE(config.models.size() == 1);
  CHECK(config.models[0].key_env == "OPENAI_API_KEY");
  CHECK(config.models[0].usd_per_mtok.value().input == 1.25);
  CHECK(config.models[0].roles.size() == 3);
  CHECK(config.models[0].max_output_tokens == 64'000);
}

TEST_CASE("the example config is valid as it stands and with every key switched on") {
  const std::string example = read_file(source_dir() / "etc/kevo.toml");
  CHECK(parse(example).models.empty());

  std::string text;
  for (const std::string_view line : split(example, '\n')) {
    if (line.size() > 1 && line[0] == '#' && line[1] != ' ') text.append(line.substr(1)) += '\n';
  }
  const Config config = parse(text);
  CHECK(config.budget.usd_per_day == 5);
  CHECK(config.budget.tokens == 50'000'000);
  CHECK(config.budget.tokens_per_day == 10'000'000);
  REQUIRE(config.models.size() == 4);
  CHECK(config.models[0].model == "some-model");
  CHECK(config.models[0].effort == "high");
  CHECK(config.models[0].temperature == 1);
  CHECK(config.models[0].cap_field == CapField::max_tokens);
  CHECK(config.models[0].usd_per_mtok.value().cached_input == 0.125);
  CHECK(config.models[1].roles == std::vector{PromptKind::code, PromptKind::repair});
  CHECK(config.models[0].headers == std::vector<std::string>{"X-Title: kevo"});
  CHECK(config.models[1].key_env == "ANTHROPIC_API_KEY");
  CHECK(config.models[2].command == std::vector<std::string>{"my-agent", "--print"});
  CHECK(config.models[3].api == Api::exchange);
}

TEST_CASE("limits and the search and judge tables are read") {
  const Config config = parse(local + R"(concurrency = 9
context_tokens = 8000
cap_raises = 1
deadline_seconds = 5
[search]
islands = 3
ideas = 5
branches = 6
repairs = 0
seeds = false
random_seed = 7
[judge]
compilers = 8
compile_seconds = 1.5
run_seconds = 2
sanitizer_seconds = 3
allow_unconfined = true
python = "py"
)");
  const ModelSettings& model = config.models.at(0);
  CHECK((model.concurrency == 9 && model.cap_raises == 1 && model.deadline_seconds == 5));
  CHECK((model.context_tokens == 8000 && model.max_output_tokens == 4000));
  const SearchSettings& search = config.search;
  CHECK((search.islands == 3 && search.ideas == 5 && search.branches == 6));
  CHECK((search.repairs == 0 && !search.seeds && search.random_seed == 7));
  const JudgeSettings& judge = config.judge;
  CHECK((judge.compilers == 8 && judge.compile_seconds == 1.5 && judge.run_seconds == 2));
  CHECK((judge.sanitizer_seconds == 3 && judge.allow_unconfined && judge.python == "py"));
}

TEST_CASE("a mistake in the config names its line and its fix") {
  const std::string head = "[[models]]\nname = 'm'\n";
  const auto [text, line, fix] = GENERATE_COPY(table<std::string, int, std::string>({
      {"[budgit]", 1, "'budget'"},
      {"[budget]\nusd = -1", 2, "usd"},
      {"[budget]\nusd = 'five'", 2, "number"},
      {"[search]\niland = 1", 2, "'islands'"},
      {"[search]\nislands = 0", 2, "islands"},
      {"[models]\nname = 'm'", 1, "[[models]]"},
      {head + "apy = 'openai'", 3, "'api'"},
      {head + "api = 'antropic'", 3, "anthropic"},
      {head + "api = 'openai'", 1, "url"},
      {head + "api = 'openai'\nurl = 'localhost'", 4, "http://"},
      {head + "api = 'command'\ncommand = 'agent -p'", 4, "list it"},
      {local + "command = ['a']", 5, "does not apply"},
      {local + "roles = []", 5, "ideas, code and repair"},
      {local + "max_output_tokens = 200000", 5, "context_tokens"},
      {local + "usd_per_mtok = { input = 1 }", 5, "output"},
      {local + "extra_json = '[1]'", 5, "JSON object"},
      {local + "extra_json = '{\"n\": 8}'", 5, "'n'"},
      {local + local, 6, "rename"},
      {local + "[budget]\nusd_per_day = 1", 1, "usd_per_mtok"},
  }));
  CHECK_THROWS_WITH(parse(text),
                    StartsWith("kevo.toml:" + std::to_string(line) + ":") && Contains(fix));
}

TEST_CASE("a key that is pasted into the config is not shown") {
  for (const std::string& text : {local + "key_env = 'sk-secret'", local + "api_key = 'sk-secret'",
                                  replace_all(local, "/v1", "/v1?key=sk-secret")}) {
    CHECK_THROWS_WITH(parse(text), Contains("key") && !Contains("secret"));
  }
}

TEST_CASE("only a money budget needs prices and the exchange has none") {
  CHECK_NOTHROW(parse(local + "[budget]\ntokens = 1"));
  CHECK_NOTHROW(parse("[[models]]\nname = 'me'\napi = 'exchange'\n[budget]\nusd = 1"));
}

TEST_CASE("a name gives its family's endpoint and key") {
  const auto [name, api, key] = GENERATE(table<std::string, Api, std::string>({
      {"claude-new", Api::anthropic, "ANTHROPIC_API_KEY"},
      {"gpt-new", Api::openai_responses, "OPENAI_API_KEY"},
      {"o3", Api::openai_responses, "OPENAI_API_KEY"},
      {"gemini-new", Api::openai, "GEMINI_API_KEY"},
      {"deepseek-new", Api::openai, "DEEPSEEK_API_KEY"},
      {"deepseek-ai/new", Api::openai, "OPENROUTER_API_KEY"},
  }));
  const Variable credentials("CREDENTIALS_DIRECTORY", std::nullopt);
  const Variable unset(key, std::nullopt);
  CHECK_THROWS_WITH(named(name), Contains("set " + key));
  const Variable set(key, "made-up");
  CHECK((named(name).name == name && named(name).api == api && named(name).key_env == key));
  CHECK_THROWS_WITH(named("mystery"), Contains("[[models]]"));
}

TEST_CASE("a price is listed for the exact name or given but never guessed") {
  const Variable key("ANTHROPIC_API_KEY", "made-up");
  const BudgetSettings budget{.usd = 5};
  CHECK(named("claude-opus-5", {}, budget).usd_per_mtok.value().output == 25);
  CHECK(named("claude-opus-5", "1.5, 7", budget).usd_per_mtok.value().output == 7);
  CHECK_THROWS_WITH(named("claude-opus-5-fast", {}, budget), Contains("--price"));
  for (const char* text : {"", "1", "1,2,3", "1,-2", "1,nan", "$1,2", "1x,2"}) {
    CHECK_THROWS_WITH(named("claude-opus-5", text), Contains("1.25,10"));
  }
}

TEST_CASE("a run refuses a hosted model with no budget") {
  const Variable key("ANTHROPIC_API_KEY", "made-up");
  CHECK_THROWS_WITH(named(GENERATE("claude-opus-5", "claude-new"), {}, {}), Contains("--budget"));
}

TEST_CASE("reasoning and caching are on where a known model needs to be asked") {
  const auto found = [](const std::string& name) { return known().find(name).value(); };
  CHECK_THAT(found("claude-opus-4-8").extra_json, Contains("adaptive"));
  CHECK_THAT(found("claude-haiku-4-5").extra_json, Contains("budget_tokens"));
  CHECK(found("claude-opus-5").extra_json.empty());
  CHECK((found("claude-opus-5").turns == 8 && found("gpt-5.2").turns == 8));
  CHECK(found("vendor/model").turns == 1);
  CHECK((found("gpt-5.4-mini").effort == "medium" && !found("gpt-5.4-mini").mark_cache));
  CHECK((found("gpt-6.1-sol").mark_cache == true &&
         found("gpt-6.1-sol").api == Api::openai_responses));
  CHECK((found("anthropic/claude-x").mark_cache == true &&
         found("anthropic/claude-x").api == Api::openai));
}

TEST_CASE("an entry takes a known model's settings only at its provider") {
  const auto entry = [](const std::string& keys) {
    return parse("[[models]]\nname = 'claude-opus-4-8'\n" + keys).models.at(0);
  };
  CHECK(entry("") == known().find("claude-opus-4-8"));
  CHECK(entry("api = 'anthropic'\nurl = 'https://api.anthropic.com'").extra_json ==
        entry("").extra_json);
  CHECK(entry("temperature = 0.5").extra_json.empty());
  CHECK(entry("api = 'anthropic'\nurl = 'https://api.anthropic.com.example.org'").key_env.empty());
  CHECK_THROWS_WITH(entry("url = 'http://127.0.0.1/v1'"), Contains("api"));
}

TEST_CASE("a coding agent is known by its name, and needs its program but no key or budget") {
  const auto models = parse("[[models]]\nname = 'claude-code'\nmodel = 'claude-opus-5'").models;
  const ModelSettings model =
      models_for_run(models, {.name = "claude-code", .effort = "max"}, {}, known()).at(0);
  CHECK((model.command == std::vector<std::string>{"claude"} && model.key_env.empty()));
  CHECK((model.model == "claude-opus-5" && model.effort == "max"));
  CHECK(tool_use_of(model) == ToolUse::own);
  CHECK(known().find("codex:openai/gpt-6").value().model == "openai/gpt-6");
  CHECK(known().find("claude-code").value().model.empty());

  const Variable path("PATH", "/nowhere");
  CHECK_THROWS_WITH(named("codex"), Contains("needs the program codex"));
  CHECK_THROWS_WITH(parse("[[models]]\nname = 'm'\napi = 'command'\ncommand = ['a']\nmodel = 'b'"),
                    Contains("model does not apply"));
}

TEST_CASE("the flags of a run set the effort and add headers") {
  const auto with = [](const std::string& header) {
    return models_for_run(parse(local).models, {.name = "m", .effort = "low", .headers = {header}},
                          {}, known())
        .at(0);
  };
  CHECK(with("a:b: c").effort == "low");
  CHECK(with("a:b: c").headers == std::vector<std::string>{"a: b: c"});
  CHECK_THROWS_WITH(with("a"), Contains("Name: value"));
  CHECK_THROWS_WITH(with("Authorization: secret"), Contains("key_env") && !Contains("secret"));
}

}  // namespace
}  // namespace kevo::test
