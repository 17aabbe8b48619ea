// Whole branches, through the real kevo and kevod, on the stand-in GPU.
#include <fmt/format.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <csignal>

#include "tests/service/gpu_home.hpp"
#include "tests/support/scripted_http.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

Json account_of(const Home& user, const std::string& model) {
  return user.json({"report", "-o", user.scratch.path() / "night.html"}).at("models").at(model);
}

std::string evaluates(const std::string& comment) {
  return fmt::format("CALL evaluate\n```cpp\n// {}\n```\n", comment);
}

TEST_CASE(
    "the exchange's agents get their turns here, and their device work in one run elsewhere") {
  GpuHome user;
  user.configure(R"(search = { branches = 1 }
models = [{ name = "me", api = "exchange", roles = ["code"], turns = 3 }])");
  const auto run_with_gpu = [&] {
    user.set("gpus", "GPU-a 132 Big\n");
    const Json problem = user.json({"run", user.problem, "--until-idle"}).at("problems").at(0);
    user.set("gpus", "");
    return problem;
  };
  const auto tell = [&](const std::string& id, const std::string& text) {
    return user.json({"tell", id, user.file("turn.md", text), "--tokens", "100"});
  };
  const auto refusal = [&](const std::string& id, const std::string& text) {
    return user.kevo({"tell", id, user.file("turn.md", text)}).err;
  };
  const std::string parent = run_with_gpu().at("best").at("id");
  const std::string tiles = user.json({"suggest", "first", "Use tiles"}).at("id");
  const std::string hopes = user.json({"suggest", "first", "Hope for the best"}).at("id");
  Json asked = user.json({"ask"});
  REQUIRE(asked.size() == 2);
  const std::string one = asked[0].at("id");
  const std::string two = asked[1].at("id");
  CHECK_THAT(asked[0].at("prompt"), Contains("Use tiles") && Contains("3 turns") &&
                                        Contains("## profile") && !Contains("Answer with"));

  CHECK_THAT(refusal(one, "I would evaluate it."), Contains("calls no tool"));
  const std::string compiles = "CALL compile\n```cpp\n// takes 50\n```\n";
  const Json compiled = tell(one, compiles);
  CHECK(compiled.at("state") == "needs_turn");
  CHECK_THAT(refusal(one, compiles), Contains("same as the last turn"));
  const std::string first_try = compiled.at("kernels").at(0);
  CHECK(tell(one,
             "CALL evaluate\nkernel: last\n<<<<<<< SEARCH\n// takes 50\n=======\n// takes "
             "20\n>>>>>>> REPLACE\n")
            .at("state") == "needs_device");
  CHECK(tell(two, evaluates("takes 500") + evaluates("takes 600")).at("state") == "needs_device");
  CHECK(user.json({"ask"}).empty());
  CHECK_THAT(refusal(two, "CALL ideas\n"), Contains("still has calls"));
  CHECK(user.problem_status().at("pending_turns") == 2);

  const Json after = run_with_gpu();
  CHECK(after.at("parked_prompts") == 2);
  const std::string best = after.at("best").at("id");
  CHECK(after.at("best").at("parents") == Json::array({first_try}));
  CHECK(user.json({"show", first_try}).at("verdict").is_null());
  asked = user.json({"ask"});
  CHECK(asked.at(0).at("turn") == 3);
  CHECK_THAT(asked[0].at("prompt"), Contains("Use tiles") && Contains("// takes 50"));
  CHECK_THAT(user.kevo({"show", one, "--new"}).out,
             Contains(best) && Contains("your last") && !Contains("Use tiles"));

  CHECK(tell(two, "CALL give_up\nlearned: Hope does not vectorise.\n").at("state") == "closed");
  CHECK(tell(one, "CALL submit\nkernel: last\nlearned: Small tiles won.\n").at("state") ==
        "closed");
  const Json idea = user.json({"show", tiles});
  CHECK(idea.at("best_kernel") == best);
  CHECK(idea.at("parent_kernel") == parent);
  CHECK(idea.at("gain") == Approx(132.0 / 20));
  CHECK_THAT(user.kevo({"show", hopes}).out, Contains("Hope does not vectorise."));
  CHECK_THAT(user.kevo({"ideas", "first"}).out, Contains("Small tiles won."));
  user.json({"suggest", "first", "Use more tiles"});
  CHECK_THAT(user.json({"ask"}).at(0).at("prompt"),
             Contains("Small tiles won.") && Contains("Hope does not vectorise."));

  const Json account = account_of(user, "me");
  CHECK(account.at("replies") == 5);
  CHECK(account.at("output_tokens") == 500);
  CHECK(user.problem_status().at("funnel").at("verified_first_try") == 2);
  CHECK(user.json({"verify"}).at("replies") == 5);

  const std::string conversation = user.kevo({"show", best, "--reply"}).out;
  CHECK_THAT(conversation, Contains("# Turn 3") && Contains("// takes 20"));
  const std::string bundle = user.scratch.path() / "best.kevo";
  user.json({"bundle", "--champions", "-o", bundle});
  const GpuHome other;
  other.json({"merge", bundle, "--trust"});
  CHECK(other.kevo({"show", best, "--reply"}).out == conversation);
  CHECK(other.json({"verify"}).at("replies") == 3);
}

/// A provider whose model never stops calling `evaluate`, at $0.50 a turn.
struct LoopingAgent : GpuHome {
  std::atomic<const char*> comment = "takes 90";
  std::atomic<bool> breaks_json = false;
  ScriptedHttp provider{[this](const HttpRequest& request) { return respond(request); }};

  explicit LoopingAgent(const std::string& budget) {
    configure(fmt::format(R"(budget = {{ {} }}
search = {{ branches = 1 }}
[[models]]
name = "paid"
api = "openai"
url = "{}"
roles = ["code"]
turns = 100
max_output_tokens = 1000
usd_per_mtok = {{ input = 0, output = 1000 }}
)",
                          budget, provider.url()));
    json({"run", problem, "--until-idle"});
  }

  HttpResponse respond(const HttpRequest& request) const {
    const std::size_t messages = Json::parse(request.body).at("messages").size();
    const Json arguments{{"source", fmt::format("// {}, try {}\n", comment.load(), messages)}};
    const Json function{{"name", "evaluate"},
                        {"arguments", breaks_json ? "{\"source\": " : to_text(arguments)}};
    const Json call{{"index", 0}, {"id", "c"}, {"function", function}};
    const Json choice{{"delta", {{"tool_calls", Json::array({call})}}},
                      {"finish_reason", "tool_calls"}};
    return event_stream(
        {to_text(Json{{"choices", Json::array({choice})},
                      {"usage", {{"prompt_tokens", 1}, {"completion_tokens", 500}}}})});
  }
};

TEST_CASE("an agent that loops stops at its turns, and no turn is paid twice after kill -9") {
  LoopingAgent user("usd = 100");
  user.configure(replace_all(read_file(user.home / "kevo.toml"), "turns = 100", "turns = 3"));
  user.comment = "holds";
  user.set("hold", "");
  const std::string idea = user.json({"suggest", "first", "Loop"}).at("id");
  const auto service = user.start_service();
  wait_until("the first turn's call runs",
             [&] { return user.problem_status().at("kernels") == 2; });
  service->signal(SIGKILL);
  service->wait();
  user.unset("hold");

  CHECK(user.json({"run", user.problem, "--until-idle"}).at("spent_usd") == Approx(1.5));
  const std::vector<HttpRequest> requests = user.provider.requests();
  REQUIRE(requests.size() == 3);
  const Json messages = Json::parse(requests[2].body).at("messages");
  CHECK(messages.size() == 6);
  CHECK_THAT(messages.back().at("content"), Contains("your last"));
  const Json shown = user.json({"show", idea});
  CHECK(shown.at("attempts") == 3);
  CHECK_THAT(shown.at("learned"), Contains("ran out of its 3 turns"));
  CHECK(account_of(user, "paid").at("usd") == Approx(1.5));
  CHECK(user.json({"verify"}).at("ok") == true);
}

TEST_CASE("an agent that loops stops at the budget, and goes on when there is more") {
  LoopingAgent user("usd = 100");
  user.json({"suggest", "first", "Loop"});
  // A turn starts only if a whole dollar is left, which is the most that it can cost.
  CHECK(user.json({"run", user.problem, "--until-idle", "--budget", "2"}).at("spent_usd") ==
        Approx(1.5));
  CHECK(user.json({"run", user.problem, "--until-idle", "--budget", "1"}).at("spent_usd") ==
        Approx(2));
  CHECK(Json::parse(user.provider.requests().back().body).at("messages").size() == 8);
}

TEST_CASE("an agent whose calls are all broken is told so, and stops at the loss limit") {
  LoopingAgent user("usd = 100, usd_without_kernel = 3");
  user.breaks_json = true;
  user.json({"suggest", "first", "Loop"});
  const Json summary = user.json({"run", user.problem, "--until-idle"});
  CHECK(summary.at("spent_usd") == Approx(2.5));
  CHECK_THAT(summary.at("models").at(0).at("trouble"), Contains("bought no kernel"));
  const std::string result =
      Json::parse(user.provider.requests().back().body).at("messages").back().at("content");
  CHECK_THAT(result, Contains("JSON"));
  CHECK(result.size() < 400);
}

TEST_CASE("the option --turns makes agents of a run's models") {
  GpuHome user;
  user.configure(R"(search = { ideas = 1, branches = 1 }
[[models]]
name = "program"
api = "command"
concurrency = 1
usd_per_mtok = { input = 0, output = 0 }
command = ["sh", "-c", """
case $(cat) in
  *'Turn 2 of 4 is next.') printf 'CALL submit\\nkernel: last\\nlearned: It paid.\\n';;
  *'You get 4 turns'*) printf 'CALL evaluate\\n```\\n// takes 7\\n```\\n';;
  *'It paid.'*) echo 'Nothing more.';;
  *) echo '1. [memory] Use tiles.';;
esac"""]
)");
  CHECK_THAT(user.kevo({"run", user.problem, "--turns", "0"}).err, Contains("from 1 to 200"));
  const Json best = user.json({"run", user.problem, "--until-idle", "--turns", "4"})
                        .at("problems")
                        .at(0)
                        .at("best");
  CHECK(best.at("time_ms") == Approx(0.007));
  CHECK(user.json({"show", best.at("idea_id")}).at("learned") == "It paid.");
}

}  // namespace
}  // namespace kevo::test
