// What kevod does by itself about its champions: audits, new baselines, and trouble with the
// machine.
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/service/gpu_home.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

struct Champions : GpuHome {
  void settle() const { json({"run", problem, "--until-idle"}); }
  Id champion() const { return json({"best", "first"}).at("id"); }
  Json verdict(const Id& id) const { return json({"show", id}).at("verdict"); }

  Id promote(const std::string& text) const {
    Id id = submit(text);
    settle();
    REQUIRE(champion() == id);
    return id;
  }

  void edit(const std::string& name, const std::string& text) const {
    write_files(problem, {{name, text}});
  }
};

TEST_CASE_METHOD(Champions, "an idle device audits the champion, and one that fails it falls") {
  const Id slower = promote("takes 50");
  const Id flaky = promote("flaky, takes 20");
  set("faults", "flaky");
  const auto service = start_service();
  wait_until("it has fallen", [&] { return champion() != flaky; });
  CHECK(champion() == slower);
  CHECK(verdict(flaky) == "wrong");

  unset("faults");
  CHECK(submit("flaky, takes 20") == flaky);
  settle();
  CHECK(champion() == slower);
}

TEST_CASE_METHOD(Champions,
                 "a champion that fails in a race falls, and its challenger is confirmed") {
  const Id flaky = promote("flaky, takes 20");
  set("faults", "flaky");
  promote("takes 10");
  CHECK(verdict(flaky) == "wrong");
}

TEST_CASE_METHOD(Champions, "a source that fails at one knob setting is the fastest at none") {
  promote("takes 50");
  const Id tuned = promote("knob A: 1, 2, 3\n// flaky, takes 20");
  REQUIRE(json({"list", "first", "--fastest"}).size() == 3);
  set("faults", "flaky");
  const Id honest = promote("takes 10");
  CHECK(verdict(tuned) == "wrong");
  for (const Json& row : json({"list", "first", "--verdict", "ok"})) CHECK(row.at("knobs").empty());
  CHECK(json({"list", "first", "--fastest"}).at(0).at("id") == honest);
}

TEST_CASE_METHOD(Champions, "a problem that returns to an old version has its champion to beat") {
  const std::string original = read_file(problem + "/reference.cu");
  const Id old = promote("takes 20");
  for (const char* version : {"// second\n", "// third\n", "// fourth\n", original.c_str()}) {
    edit("reference.cu", version);
    settle();
  }
  CHECK(champion() == old);
  const Id slow = submit("takes 90");
  settle();
  CHECK(verdict(slow) == "ok");
  CHECK(json({"show", slow}).at("confirmed") == false);
}

TEST_CASE_METHOD(Champions, "a new version of the baseline has the champion confirmed again") {
  edit("baseline.cu", "// A library.\n");
  set("baseline", "1.0");
  const Id id = promote("takes 20");
  const auto run_says = [&] {
    const Outcome outcome = kevo({"run", problem, "--until-idle"});
    return outcome.out + outcome.err;
  };
  CHECK_THAT(run_says(), !Contains("confirmed again"));
  set("baseline", "2.0");
  CHECK_THAT(run_says(), Contains(id.substr(0, 10) + " is confirmed again"));
  CHECK_THAT(run_says(), !Contains("confirmed again"));
}

TEST_CASE_METHOD(Champions, "a compiler that is killed leaves the kernel to be judged later") {
  settle();
  set("starve", "");
  const Id id = submit("starves, takes 20");
  const auto service = start_service();
  wait_until("the compiler has been killed",
             [&] { return Contains("the judge failed").match(service->err()); });
  CHECK(verdict(id).is_null());
  unset("starve");
  settle();
  CHECK(champion() == id);
}

TEST_CASE_METHOD(Champions, "one problem's slow build holds up no other problem's kernels") {
  const auto service = start_service();
  settle();
  const std::string second = new_problem("second");
  write_files(second, {{"baseline.cu", "// A library.\n"}});
  set("hold", "");
  const auto adding = start("kevo", {"add", second});
  wait_until("its baseline is being built", [&] { return has("building"); });
  CHECK(time_of(submit("takes 20")) == 0.02);
  CHECK(adding->running());
  unset("hold");
  CHECK(adding->wait().status == 0);
}

TEST_CASE_METHOD(Champions, "no open prompt describes an earlier version of the problem") {
  configure("[[models]]\nname = \"agent\"\napi = \"exchange\"\n");
  const auto open_prompts = [&] {
    settle();
    std::string texts;
    for (const Json& prompt : json({"ask"})) texts += kevo({"show", prompt.at("id")}).out;
    return texts;
  };
  REQUIRE_THAT(open_prompts(), Contains("// The reference."));
  edit("reference.cu", "// Another operation.\n");
  CHECK_THAT(open_prompts(), Contains("// Another operation.") && !Contains("// The reference."));
}

}  // namespace
}  // namespace kevo::test
