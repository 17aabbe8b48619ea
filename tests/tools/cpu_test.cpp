// One agent's whole day on one CPU problem, since adding a problem and confirming are slow.
#include <catch2/catch.hpp>

#include "tests/support/npy_file.hpp"
#include "tests/tools/agent.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* with_a_slip = R"(// knob STEP: 1, 2, 3
void run(Args a) {
  static_assert(STEP < 3);
  for (int i = 0; i < N; ++i) a.y[i] = factor * a.x[i];
}
)";

std::string error_of(Agent& agent, const std::string& tool, const Json& arguments) {
  const api::ToolResult result = agent.call(tool, arguments);
  CHECK(result.is_error);
  CHECK(!result.needs_device);
  return result.text;
}

/// Returns the id of a kernel that is right.
Id write_and_mend(const Home& home, Agent& agent) {
  const auto broken = agent.call("compile", {{"source", with_a_slip}, {"idea", "Multiply once."}});
  CHECK_THAT(broken.text, Contains("compile_error") && Contains("factor"));
  CHECK(!broken.is_error);

  const auto wrong =
      agent.call("evaluate", {{"kernel", broken.kernel}, {"edits", edit("factor", "3")}});
  CHECK_THAT(wrong.text, Contains(": wrong.") && Contains("y["));
  CHECK(wrong.time_ms == 0);

  const Json mending{{"kernel", wrong.kernel.substr(0, 6)}, {"edits", edit("3 *", "2 *")}};
  const auto right = agent.call("evaluate", mending);
  CHECK_THAT(right.text,
             Contains("(STEP=1): ok") && Contains("g++ vectorised loops at these lines: 4"));
  REQUIRE(right.time_ms > 0);
  CHECK(agent.call("evaluate", mending).time_ms == right.time_ms);

  const Json kernel = home.json({"show", right.kernel});
  INFO(kernel.dump());
  CHECK(kernel.at("model") == "tester");
  CHECK(kernel.at("parents") == Json::array({wrong.kernel}));
  CHECK_THAT(agent.call("kernel", {{"kernel", right.kernel}}).text,
             Contains("Idea: Multiply once.") && Contains("= 2 * a.x[i]"));
  return right.kernel;
}

void look_closer(Agent& agent, const Id& id) {
  CHECK_THAT(agent.call("compile", {{"kernel", id}, {"filter", "addps,mulps"}}).text,
             Contains("\nL4 "));
  CHECK_THAT(agent.call("evaluate", {{"kernel", id}, {"stage", "quick"}}).text,
             Contains("at case 0, and right"));
  CHECK_THAT(agent.call("profile", {{"kernel", id}}).text,
             Contains("no counters") && Contains("Instructions"));
  CHECK_THAT(
      agent.call("tune", {{"kernel", id}}).text,
      Contains("Tried 3 settings of 3, of which 1 failed") && Contains("(STEP=3): compile_error"));

  const auto experiment = [&](const std::string& code) {
    return agent
        .call("experiment", {{"kernel", id}, {"edits", edit("static_assert(STEP < 3);", code)}})
        .text;
  };
  CHECK(experiment(R"(printf("%d %d", int(N), a.x[0] == 12345 || a.x[1] == 12345);)") ==
        "The experiment ran. It printed:\n16384 0");
  CHECK_THAT(experiment(R"(printf("before"); fopen("/etc/passwd", "r");)"),
             Contains("forbidden system call") && Contains("printed:\nbefore"));
}

void make_bad_calls(Agent& agent, const Id& id) {
  CHECK_THAT(error_of(agent, "evalute", {}), Contains("did you mean 'evaluate'"));
  CHECK_THAT(error_of(agent, "evaluate", {}), Contains("either `source`, or `kernel`"));
  CHECK_THAT(error_of(agent, "evaluate", {{"kernel", "../x"}}), Contains("no kernel of twice"));
  CHECK_THAT(error_of(agent, "evaluate", {{"kernel", id}, {"case", 1}}), Contains("0 at most"));
  CHECK_THAT(error_of(agent, "evaluate", {{"kernel", id}, {"knobs", {{"STEP", 4}}}}),
             Contains("offers 1, 2, 3"));
  CHECK_THAT(error_of(agent, "submit", {{"kernel", id}, {"verdict", "ok"}}),
             Contains("unknown argument"));
  CHECK_THAT(error_of(agent, "compile", {{"source", std::string(5000, '\n') + "x"}}),
             Contains("4000 lines"));
  CHECK_THAT(error_of(agent, "problem", {{"problem", "cpu_matmul"}}),
             Contains("Give one of: twice"));
  CHECK_THAT(error_of(agent, "kernel", {{"kernel", "champion"}}), Contains("no champion yet"));
  agent.caller.by.idea = "0123456789abcdef";
  CHECK_THAT(error_of(agent, "compile", {{"kernel", id}}), Contains("has no idea"));
  agent.caller.by.idea.clear();
}

void read_all(Agent& agent) {
  CHECK_THAT(agent.call("problems").text, Contains("- twice on"));
  CHECK_THAT(agent.call("problem").text, Contains("void run(Args a)") && Contains("std::ldexp"));
  CHECK_THAT(agent.call("playbook").text, Contains("- cpu-vectors: ") && !Contains("wgmma"));
  CHECK_THAT(agent.call("playbook", {{"topic", "cpu-vectors"}}).text, Contains("```"));
  CHECK_THAT(agent.call("kernels").text, Contains("The champion is") && Contains("by tester"));
  CHECK_THAT(agent.call("ideas").text,
             Contains("Multiply once.") && Catch::EndsWith("before. Learned: It is enough."));
}

TEST_CASE_METHOD(Home,
                 "an agent takes a problem to a champion, and works on while the device is away") {
  std::string toml = read_file(problem + "/problem.toml");
  toml.insert(toml.find("[[outputs]]"), "file = \"x.npy\"\n\n");
  std::vector<float> own_data(16384, 0.5F);
  own_data[0] = own_data[1] = 12345;
  write_files(problem, {{"problem.toml", toml}, {"x.npy", npy_file("<f4", "(16384,)", own_data)}});
  // It would be asked for a repair.
  configure("[[models]]\nname = \"me\"\napi = \"exchange\"\n");
  Id right;
  {
    Agent agent(*this);
    json({"add", problem});
    CHECK_THAT(to_text(agent.request("tools", {{"one_problem", true}})), !Contains("`problems`"));
    CHECK_THAT(to_text(agent.request("tools", Json::object())), Contains("`problems`"));
    right = write_and_mend(*this, agent);
    look_closer(agent, right);
    make_bad_calls(agent, right);
    const Json handing_in{{"kernel", right}, {"learned", "It is enough."}};
    CHECK_THAT(agent.call("submit", handing_in).text,
               Contains("is the champion") && Contains("Confirmed:"));
    CHECK_THAT(agent.progress, Contains("confirming " + right.substr(0, 6)));
    CHECK_THAT(agent.call("submit", handing_in).text, Contains("is the champion"));
    CHECK_THAT(to_text(json({"best", "twice"})), Contains(right));
    CHECK(json({"ask"}).empty());
  }

  configure("[[workers]]\ntarget = \"cpu\"\nprograms = \"/nowhere\"\n");
  const Json slower{{"kernel", "champion"},
                    {"edits", edit("a.y[i] = 2 * a.x[i]", "a.y[i] = std::ldexp(a.x[i], 1)")}};
  Id pending;
  {
    Agent agent(*this);
    read_all(agent);
    CHECK_THAT(agent.call("compile", slower).text, Contains("compiles for"));
    const api::ToolResult absent = agent.call("evaluate", slower);
    CHECK(absent.is_error);
    CHECK(absent.needs_device);
    CHECK_THAT(absent.text, Contains("needs the device") && Contains("is archived"));
    pending = absent.kernel;
    CHECK(agent.call("experiment", slower).needs_device);
    CHECK_THAT(agent.call("evaluate", {{"source", "void run(Args a) { slip; }"}}).text,
               Contains("compile_error"));
    CHECK(agent.call("evaluate", {{"kernel", right}}).time_ms > 0);
  }

  configure("");
  Agent agent(*this);
  const api::ToolResult back = agent.call("submit", slower);
  CHECK(back.kernel == pending);
  CHECK_THAT(back.text, Contains("right, but not the champion"));
  CHECK(kevo({"verify"}).status == 0);
}

}  // namespace
}  // namespace kevo::test
