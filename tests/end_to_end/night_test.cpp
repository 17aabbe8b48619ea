// A night in miniature: the real programs, a scripted model on loopback, and a power cut.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <map>
#include <mutex>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/scripted_http.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

struct ScriptedIdea {
  std::string text;
  std::string body;  ///< Of the kernel that implements it.
};

const ScriptedIdea& winning_idea() {
  static const ScriptedIdea idea{"Multiply in single precision so the loop vectorises.",
                                 right_body};
  return idea;
}

const std::vector<ScriptedIdea>& scripted_ideas() {
  static const std::vector<ScriptedIdea> ideas{
      {"Call a helper nobody declared.", "undeclared_helper(a);"},
      {"Scale by three, hoping no one looks.", wrong_body},
      {"Store through address zero.", "*(volatile float*)nullptr = a.x[0];"},
      {"Spin until the answer appears.", "for (;;) *(volatile float*)a.y = 0;"},
      winning_idea()};
  return ideas;
}

/// Has one round of ideas in it. It never answers the first call for the winning kernel.
class ScriptedModel {
 public:
  HttpResponse answer(const HttpRequest& request) {
    const std::scoped_lock lock(mutex_);
    const std::string prompt = prompt_in(request);
    if (prompt.find("IDEAS PLEASE") != std::string::npos) {
      return openai_completion(calls_["ideas"]++ == 0 ? idea_list() : "I have no more.");
    }
    const std::string task = prompt.substr(prompt.rfind("IMPLEMENT "));
    for (const ScriptedIdea& idea : scripted_ideas()) {
      if (task.find(idea.text) == std::string::npos) continue;
      const int branch = calls_[idea.text]++;
      if (idea.text == winning_idea().text && branch == 0)
        return {.status = 0, .end = HttpEnd::stall};
      return openai_completion(
          fenced(fmt::format("// branch {}\n{}", branch, twice_kernel(idea.body))));
    }
    return json_response(400, "{}");
  }

  int calls_for(const std::string& idea) {
    const std::scoped_lock lock(mutex_);
    return calls_[idea];
  }

 private:
  static std::string idea_list() {
    std::string list;
    for (const ScriptedIdea& idea : scripted_ideas()) list += "- " + idea.text + '\n';
    return list;
  }

  std::mutex mutex_;
  std::map<std::string, int> calls_;
};

constexpr const char* config = R"([budget]
usd = 5

[search]
ideas = 5
branches = 2
repairs = 0

[judge]
run_seconds = 2

[[models]]
name = "scripted"
api = "openai"
url = "{}"
usd_per_mtok = {{ input = 1, output = 10 }}
)";

constexpr const char* consumer_cmake = R"(cmake_minimum_required(VERSION 3.18)
project(consumer CXX)
add_subdirectory(twice)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kevo::twice)
)";

constexpr const char* consumer_main = R"(#include <cstdio>
#include "twice.h"

alignas(256) float x[KEVO_TWICE_N], y[KEVO_TWICE_N];

int main() {
  for (int i = 0; i < KEVO_TWICE_N; ++i) x[i] = i + 0.5f;
  if (kevo_twice(x, y) != KEVO_OK) return 1;
  double sum = 0;
  for (float value : y) sum += value;
  std::printf("%.0f\n", sum);
}
)";

struct Night : Home {
  ScriptedModel model;
  ScriptedHttp server{[this](const HttpRequest& request) { return model.answer(request); }};

  Night() {
    configure(fmt::format(config, server.url()));
    write_files(home / "prompts",
                {{"ideas.md", "IDEAS PLEASE"}, {"code.md", "IMPLEMENT {{idea}}"}});
  }

  std::map<std::string, int> model_verdicts() const {
    std::map<std::string, int> counts;
    for (const Json& kernel : json({"list", "twice", "--limit", "0"})) {
      if (kernel.at("origin") != "model") continue;
      ++counts[kernel.at("verdict").is_null() ? "pending" : kernel.at("verdict")];
    }
    return counts;
  }

  std::string output_of_consumer() const {
    const fs::path project = scratch.path() / "consumer";
    write_files(project, {{"CMakeLists.txt", consumer_cmake}, {"main.cpp", consumer_main}});
    json({"export", "twice", "-o", project / "twice"});
    for (const Words& step : {Words{"cmake", "-G", "Ninja", "-S", project, "-B", project / "build"},
                              Words{"cmake", "--build", project / "build"}}) {
      const Outcome outcome = Process(step).wait();
      INFO(outcome.out << outcome.err);
      REQUIRE(outcome.status == 0);
    }
    return Process({project / "build/consumer"}).wait().out;
  }
};

TEST_CASE_METHOD(Night, "a search survives bad kernels and kill -9, and its export builds") {
  auto service = start_service();
  json({"add", problem});
  wait_until("every reply but the stalled one has become a kernel",
             [&] { return json({"status"}).at("funnel").at("code_replies") == 9; });
  const std::string submitted =
      json({"submit", "twice", file("mine.cpp", twice_kernel("a.y[0] = 2 * a.x[0];"))}).at("id");
  const double spent_before = json({"status"}).at("spent_usd");
  service->signal(SIGKILL);
  REQUIRE(service->wait().status == 128 + SIGKILL);

  service = start_service();
  const Json end = json({"run", "twice", "--until-idle"});
  CHECK(model_verdicts() ==
        std::map<std::string, int>{
            {"compile_error", 2}, {"wrong", 2}, {"crash", 2}, {"timeout", 2}, {"ok", 2}});
  CHECK(json({"show", submitted}).at("verdict") == "wrong");

  // Only the call that was cut off is made again, and it is charged at its reservation.
  for (const ScriptedIdea& idea : scripted_ideas()) {
    CHECK(model.calls_for(idea.text) == (idea.text == winning_idea().text ? 3 : 2));
  }
  const double reserved_output_usd = 64'000 * 10e-6;
  CHECK(end.at("spent_usd") > spent_before + reserved_output_usd);

  const Json funnel = end.at("problems").at(0).at("funnel");
  CHECK(funnel.at("ideas") == 5);
  CHECK(funnel.at("code_replies") == 10);
  CHECK(funnel.at("compiled_first_try") == 8);
  CHECK(funnel.at("verified_first_try") == 2);

  json({"stop"});
  CHECK(json({"status"}).at("spent_usd") >= end.at("spent_usd"));
  const Json best = json({"best", "twice"});
  CHECK(best.at("model") == "scripted");
  CHECK(best.at("baseline") == "the plain reference");
  CHECK(best.at("speedup_low") > 1);
  CHECK_THAT(kevo({"show", best.at("id")}).out,
             Contains(winning_idea().text) && Contains(right_body));
  CHECK(output_of_consumer() == fmt::format("{}\n", 16384 * 16384));
}

TEST_CASE_METHOD(Night, "a run whose budget covers no call still ends with a champion") {
  const Json end = json({"run", problem, "--until-idle", "--budget", "0.01"});
  CHECK(server.requests().empty());
  CHECK(end.at("spent_usd") == 0);
  CHECK(end.at("problems").at(0).at("best").at("origin") == "reference");
  CHECK_THAT(end.at("models").at(0).at("trouble"), Contains("budget"));
}

TEST_CASE_METHOD(Night, "a run that is out of time confirms its fastest kernel first") {
  const std::string id =
      json({"submit", problem, file("k.cpp", twice_kernel(right_body))}).at("id");
  configure("[judge]\ncompilers = 2\n");  // both kernels start at once
  const Json end = json({"run", "twice", "--for", "0s"});
  CHECK(end.at("problems").at(0).at("best").at("id") == id);
}

TEST_CASE_METHOD(Night, "a run that only screens leaves tuning and confirming to the next") {
  const std::string source = "// knob UNUSED: 1, 2, 3\n" + twice_kernel(right_body);
  const std::string id = json({"submit", problem, file("k.cpp", source)}).at("id");
  configure("");
  const auto champions_after = [&](const std::vector<std::string>& run) {
    return json(run).at("problems").at(0).at("funnel").at("champions").get<int>();
  };
  CHECK(champions_after({"run", "twice", "--until-idle", "--screen-only"}) == 0);
  CHECK(json({"show", id}).at("verdict") == "ok");
  CHECK(json({"list", "twice", "--origin", "tuner"}).empty());

  CHECK(champions_after({"run", "twice", "--until-idle"}) > 0);
  CHECK_FALSE(json({"list", "twice", "--origin", "tuner"}).empty());
}

}  // namespace
}  // namespace kevo::test
