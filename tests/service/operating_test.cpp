// Signals, settings, the hook, the doctor and the soak.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "daemon/config/config.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/soak/growth.hpp"
#include "tests/judge/descendants.hpp"
#include "tests/service/gpu_home.hpp"
#include "tests/support/scripted_http.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Home, "no signal leaves an orphan of a kernel or of a model's command") {
  const int signal = GENERATE(SIGTERM, SIGKILL);
  configure(R"(judge = { run_seconds = 3600 }
models = [{ name = "slow", api = "command", command = ["sh", "-c", "sleep 3600 & wait"] }])");
  const Descendants descendants;
  const auto service = start_service();
  json({"add", problem});
  descendants.await("sleep");
  json({"submit", "twice",
        file("endless.cpp", "#include <unistd.h>\n" + twice_kernel("for (;;) sleep(9);"))});
  descendants.await("kevo-runner");

  service->signal(signal);
  CHECK(service->wait().status == (signal == SIGTERM ? 0 : 128 + SIGKILL));
  CHECK(descendants.end());
  CHECK(contains(start_service()->err(), "ended abruptly") == (signal == SIGKILL));
}

TEST_CASE_METHOD(GpuHome, "no signal leaves an orphan of the hook") {
  configure(R"(service = { hook = ["sh", "-c", "sleep 3600 & wait"], hook_seconds = 3600 })");
  const Descendants descendants;
  const auto service = start_service();
  json({"add", problem});
  descendants.await("sleep");
  service->signal(GENERATE(SIGTERM, SIGKILL));
  CHECK(descendants.end());
}

TEST_CASE_METHOD(Home, "SIGHUP takes up good settings, and keeps the old ones for bad") {
  const auto service = start_service();
  const auto reload = [&](const std::string& toml, const std::string& words) {
    const std::size_t logged = service->err().size();
    configure(toml);
    service->signal(SIGHUP);
    wait_until("it says " + words, [&] { return contains(service->err().substr(logged), words); });
    return json({"status"});
  };
  const Json good = reload(R"(budget = { usd = 7 }
models = [{ name = "me", api = "exchange" }])",
                           "reloaded");
  CHECK(good.at("budget_usd") == 7);
  CHECK(good.at("models").at(0).at("name") == "me");

  const Json misspelt =
      reload("[budget]\nuds = 9\n", "keeping the old settings: " + (home / "kevo.toml:2").string());
  CHECK(misspelt.at("budget_usd") == 7);
  write_files(home, {{"prompts/ideas.md", "{{nonsense}}"}});
  const Json bad_prompt = reload("[budget]\nusd = 9\n", "keeping the old settings");
  CHECK(bad_prompt.at("budget_usd") == 7);
  CHECK(bad_prompt.at("models").size() == 1);
}

TEST_CASE_METHOD(GpuHome, "the hook gets the facts, no keys, and can ask kevod for more") {
  const std::string log = scratch.path() / "log; $HOME";
  const std::string hook =
      file("hook.sh", R"(cat >> "$1"; "$2" best first > "$1.best"; env > "$1.env")");
  environment.emplace_back("SOME_KEY=swordfish");
  configure(fmt::format(R"(service = {{ hook = ["sh", "{}", "{}", "{}"] }}
models = [{{ name = "m", api = "command", command = ["false"], key_env = "SOME_KEY", roles = ["repair", "code", "ideas"] }}])",
                        hook, log, (programs / "kevo").string()));
  const Json best = json({"run", problem, "--for", "1s"}).at("problems").at(0).at("best");

  const std::string text = read_file(log);
  const auto lines = split(trim(text), '\n');
  REQUIRE(lines.size() == 2);
  const Json champion = Json::parse(lines[0]);
  CHECK(champion.at("event") == "champion");
  CHECK(champion.at("id") == best.at("id"));
  CHECK(champion.at("speedup") == best.at("speedup"));
  CHECK(Json::parse(lines[1]).at("event") == "run_ended");
  CHECK(Json::parse(lines[1]).at("problems").at(0).at("problem") == "first");
  CHECK_FALSE(read_file(log + ".best").empty());
  CHECK_THAT(read_file(log + ".env"), Contains("KEVO_HOME=") && !Contains("swordfish"));
}

TEST_CASE_METHOD(GpuHome, "a hook that fails, hangs or is missing does the run no harm") {
  const auto [hook, complaint] = GENERATE(table<std::string, std::string>(
      {{R"(["sh", "-c", "echo sorry >&2; exit 3"])", "the hook exited with 3: sorry"},
       {R"(["sleep", "3600"], hook_seconds = 0.1)", "the hook was killed after 0.1 s"},
       {R"(["no-such-program"])", "cannot run no-such-program"}}));
  configure("service = { hook = " + hook + " }");
  const Outcome run = kevo({"run", problem, "--until-idle"});
  CHECK(run.status == 0);
  CHECK_THAT(read_file(home / "kevod.log"), Contains(complaint));
}

TEST_CASE_METHOD(Home, "doctor says what is wrong with each model, with keys from credentials") {
  const ScriptedHttp server([](const HttpRequest& request) {
    const bool allowed = request.method == "GET" && request.path == "/v1/models" &&
                         request.headers.at("authorization") == "Bearer from-systemd";
    return allowed ? json_response(200, R"({"data": [{"id": "good"}]})") : json_response(401, "{}");
  });
  write_files(scratch.path(), {{"credentials/GOOD_KEY", "from-systemd\n"}});
  environment = {"CREDENTIALS_DIRECTORY=" + (scratch.path() / "credentials").string(),
                 "BAD_KEY=stale"};
  configure(fmt::format(R"(models = [
  {{ name = "good", api = "openai", url = "{0}", key_env = "GOOD_KEY" }},
  {{ name = "unlisted", api = "openai-responses", url = "{0}", key_env = "GOOD_KEY" }},
  {{ name = "refused", api = "openai", url = "{0}", key_env = "BAD_KEY" }},
  {{ name = "keyless", api = "openai", url = "{0}", key_env = "KEVO_UNSET_KEY" }},
  {{ name = "absent", api = "command", command = ["no-such-program"] }}])",
                        server.url()));

  const Outcome outcome = kevo({"doctor", "--json"});
  CHECK(outcome.status == 1);
  std::map<std::string, std::string> found;
  for (const Json& one : Json::parse(outcome.out)) {
    found[one.at("check")] = fmt::format("{}: {}", one.at("outcome").get<std::string>(),
                                         one.at("detail").get<std::string>());
  }
  CHECK_THAT(found["sandbox"], Contains("ok: "));
  CHECK_THAT(found["disk"], Contains("GB free"));
  CHECK_THAT(found["model good"], Contains("ok: "));
  CHECK_THAT(found["model unlisted"], Contains("warning: ") && Contains("does not list"));
  CHECK_THAT(found["model refused"],
             Contains("failed: ") && Contains("refuses the key in BAD_KEY"));
  CHECK_THAT(found["model keyless"], Contains("failed: KEVO_UNSET_KEY is not set"));
  CHECK_THAT(found["model absent"], Contains("failed: there is no program"));

  configure("[judge]\nyeild = false\n");
  CHECK_THAT(kevo({"doctor"}).out, Contains("kevo.toml:2"));
}

TEST_CASE("working hours may pass midnight") {
  const WorkingHours night = WorkingHours::parse("22:00-7:30").value();
  for (const int minute : {22 * 60, 0, 7 * 60 + 29}) CHECK(night.include(minute));
  for (const int minute : {22 * 60 - 1, 7 * 60 + 30, 12 * 60}) CHECK_FALSE(night.include(minute));
  CHECK(WorkingHours::parse("09:00-24:00").value().include(24 * 60 - 1));
  CHECK_FALSE(WorkingHours::parse("09:00-24:00").value().include(0));
  for (const char* bad : {"", "22-7", "22:00", "25:00-07:00", "22:60-07:00", "07:00-07:00"}) {
    CHECK_FALSE(WorkingHours::parse(bad));
  }
}

TEST_CASE("settings of workers that cannot work are refused") {
  const auto parse = [](const std::string& groups) {
    parse_config("workers = [" + groups + "]", "k");
  };
  CHECK_THROWS_WITH(parse(R"({ target = "cpu", devices = ["0"] })"), Contains("give count"));
  CHECK_THROWS_WITH(parse(R"({ target = "cuda" }, { target = "cuda", devices = ["0"] })"),
                    Contains("share a GPU"));
  CHECK_THROWS_WITH(parse(R"({ target = "cuda", count = 0 })"), Contains("count"));
}

TEST_CASE("the soak tells a leak from a sawtooth") {
  std::vector<double> sawtooth;
  std::vector<double> leak;
  for (int i = 0; i < 300; ++i) {
    sawtooth.push_back(i < 50 ? i : 50 + i % 40);
    leak.push_back(sawtooth.back() + i / 10.0);
  }
  for (const auto level : {bench::Level::floor, bench::Level::peak}) {
    CHECK(bench::growth_of(sawtooth, level).gain() == 0);
    CHECK(bench::growth_of(leak, level).gain() > 5);
  }
}

TEST_CASE_METHOD(Home, "a short soak meets every fault and stays flat") {
  const Outcome outcome =
      kevo({"bench", "soak", "--evaluations", "24", "--workers", "2", "--json"});
  INFO(outcome.err << outcome.out);
  REQUIRE(outcome.status == 0);
  const Json result = Json::parse(outcome.out);
  for (const char* verdict : {"ok", "wrong", "crash", "timeout", "compile_error"}) {
    CHECK(result.at("verdicts").at(verdict) > 0);
  }
  CHECK(result.at("failed_calls") > 0);
  CHECK(result.at("workers_killed") > 0);
}

}  // namespace
}  // namespace kevo::test
