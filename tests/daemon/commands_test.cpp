#include <algorithm>
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

/// Its knob changes nothing in the machine code.
std::string idle_knob_seed() {
  return "// knob UNUSED: 1, 2, 3\n" + twice_kernel(right_body);
}

TEST_CASE_METHOD(Home, "check judges in full and stores nothing") {
  file("twice/problem.toml", "tolerance_factor = 4\n" + read_file(problem + "/problem.toml"));
  const Outcome right = kevo({"check", problem, file("right.cpp", twice_kernel(right_body))});
  CHECK(right.status == 0);
  CHECK_THAT(right.out, Contains("against the plain reference") && Contains("export passed") &&
                            Contains("tolerance_factor allows 4 times"));

  const Outcome wrong =
      kevo({"check", problem, file("wrong.cpp", twice_kernel(wrong_body)), "--json"});
  CHECK(wrong.status == 1);
  CHECK(Json::parse(wrong.out).at("verdict") == "wrong");
  CHECK(Json::parse(wrong.out).at("time_ms").is_null());
  CHECK(json({"status"}).at("problems").empty());
}

TEST_CASE_METHOD(Home, "with no model a run tunes the seeds, and measures equal code once") {
  configure("[judge]\ncompilers = 1\n");
  file("twice/seeds/seed.cpp", idle_knob_seed());
  const Outcome run = kevo({"run", problem, "--until-idle"});
  REQUIRE(run.status == 0);
  CHECK_THAT(run.err, Contains("all that the search does is tune knobs"));

  const Json kernels = json({"list", "twice"});
  REQUIRE(kernels.size() == 4);
  CHECK(std::ranges::count_if(kernels,
                              [](const Json& k) { return k.at("duplicate_of").is_string(); }) == 2);
  CHECK(json({"list", "twice", "--limit", "3"}).size() == 3);
  CHECK(json({"list", "twice", "--fastest"}).size() == 2);
  CHECK(json({"best", problem}).at("origin") == "seed");
  CHECK_THAT(kevo({"islands", "twice"}).out, Contains("Island 0"));
}

TEST_CASE_METHOD(Home, "a problem remembers --no-seeds") {
  file("twice/seeds/seed.cpp", idle_knob_seed());
  json({"add", problem, "--no-seeds"});
  json({"run", problem, "--until-idle"});
  REQUIRE(json({"list", "twice"}).size() == 1);
  CHECK(json({"best", "twice"}).at("origin") == "reference");
}

TEST_CASE_METHOD(Home, "a problem is validated again only when it changes, and then judged anew") {
  const Json first = json({"run", problem, "--until-idle"}).at("problems").at(0);
  CHECK(json({"add", problem}).at(0).at("reference_ms") == first.at("reference_ms"));

  file("twice/problem.toml", replace_all(read_file(problem + "/problem.toml"), "16384", "65536"));
  const Json second = json({"add", problem}).at(0);
  CHECK(second.at("reference_ms") != first.at("reference_ms"));
  CHECK(second.at("best").is_null());
  CHECK(kevo({"export", "twice", "-o", scratch.path() / "out"}).status == 1);
  CHECK(json({"run", "twice", "--until-idle"}).at("problems").at(0).at("best").is_object());
}

TEST_CASE_METHOD(Home, "the real judge races two chosen kernels, and the slower can be pinned") {
  const std::string plain =
      json({"submit", problem, file("k.cpp", twice_kernel(right_body))}).at("id");
  json({"run", problem, "--until-idle"});
  const std::string reference = json({"list", "twice", "--origin", "reference"}).at(0).at("id");
  CHECK(json({"race", reference, plain}).at("gain_low") > 2);
  CHECK(json({"pin", reference}).at("best").at("id") == reference);
}

TEST_CASE_METHOD(Home, "a user's text reaches the terminal without escape sequences") {
  const std::string source = "// \x1b[2Jcleared\n" + twice_kernel(right_body);
  const std::string id =
      json({"submit", problem, file("k.cpp", source), "--idea", "\x1b]0;title\abold"}).at("id");
  const std::string shown = kevo({"show", id.substr(0, 6)}).out + kevo({"ideas", "twice"}).out;
  CHECK_THAT(shown, Contains("// cleared") && Contains("bold") && !Contains("\x1b"));
  CHECK(json({"show", id}).at("source") == source);
}

TEST_CASE_METHOD(Home, "export overwrites only what it wrote") {
  file("again/problem.toml", replace_all(read_file(problem + "/problem.toml"), "twice", "again"));
  file("again/reference.cpp", read_file(problem + "/reference.cpp"));
  json({"run", problem, scratch.path() / "again", "--until-idle"});
  const fs::path out = scratch.path() / "out";
  CHECK_THAT(kevo({"export", "twice", "-o", file("main.cpp", "mine")}).err,
             Contains("main.cpp is not a folder"));
  file("project/CMakeLists.txt", "mine");
  CHECK_THAT(kevo({"export", "twice", "-o", scratch.path() / "project"}).err,
             Contains("CMakeLists.txt was not written by kevo"));
  const Outcome exported = kevo({"export", "twice", "again", "-o", out});
  REQUIRE(exported.status == 0);
  CHECK_THAT(exported.err,
             Contains("twice is not worth shipping: nothing has beaten the reference"));
  CHECK_THAT(read_file(out / "CMakeLists.txt"), Contains("add_subdirectory(again)"));
  const std::string manifest = read_file(out / "twice/manifest.json");

  json({"submit", "twice", file("k.cpp", twice_kernel(right_body))});
  json({"run", "twice", "--until-idle"});
  write_file(out / "again/again.h", "edited");
  const Outcome refused = kevo({"export", "twice", "again", "-o", out});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("again.h is not as kevo wrote it"));
  CHECK(read_file(out / "again/again.h") == "edited");
  CHECK(read_file(out / "twice/manifest.json") == manifest);

  json({"export", "twice", "-o", out / "twice"});
  CHECK(read_file(out / "twice/manifest.json") != manifest);
}

}  // namespace
}  // namespace kevo::test
