// What the user sees of the evidence, and the commands that add to it.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/service/gpu_home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

/// `fast` has taken the place of `slow` as the champion, and `slowest` was never confirmed.
class Searched : public GpuHome {
 public:
  Searched() {
    search();
    fast = submit("hare takes 10");
    slowest = submit("snail takes 90");
    search();
  }

  void search() const { json({"run", problem, "--until-idle"}); }
  std::string best() const { return json({"best", "first"}).at("id"); }
  std::string refusal(const Words& arguments) const {
    const Outcome outcome = kevo(arguments);
    CHECK(outcome.status == 1);
    return outcome.err;
  }

  std::string slow = submit("tortoise takes 50");
  std::string fast;
  std::string slowest;
  std::string out = fs::canonical(scratch.path()) / "out";
};

TEST_CASE_METHOD(Searched, "a champion that fails in a race is withdrawn in every view") {
  const std::string log = scratch.path() / "hook.log";
  configure(fmt::format(R"(service = {{ hook = ["sh", "-c", "cat >> {}"] }})", log));
  json({"export", "first", "-o", out});
  set("faults", "hare");
  const std::string right = submit("cheetah takes 5");
  const Outcome run = kevo({"run", problem, "--until-idle"});
  CHECK(best() == right);

  const auto tells =
      Contains(fast.substr(0, 10) +
               " is withdrawn, wrong in a race: y[0] is wrong. It was exported to " + out);
  CHECK_THAT(run.out, tells);
  for (const Words& view : {Words{"status"}, Words{"status", "first"}, Words{"best", "first"},
                            Words{"report", "-o", "-"}, Words{"log"}}) {
    CHECK_THAT(kevo(view).out, tells);
  }
  CHECK(problem_status().at("withdrawals").at(0).at("folders") == Json{out});
  CHECK_THAT(read_file(log), Contains(R"("event":"withdrawn","folders":[")" + out));
  const Json shown = json({"show", fast});
  CHECK((shown["withdrawn"] == true && shown["confirmed"] == false));
  CHECK(shown["evidence"].back()["verdict"] == "wrong");
  for (const Words& command : {Words{"export", fast, "-o", out}, Words{"pin", fast}}) {
    CHECK_THAT(refusal(command), Contains("is withdrawn"));
  }

  json({"export", "first", "-o", out});
  CHECK(problem_status().at("withdrawals").at(0).at("folders").empty());
}

TEST_CASE_METHOD(Searched, "an export's check is evidence, for or against") {
  json({"export", "first", "-o", out, "--check"});
  CHECK_THAT(kevo({"best", "first"}).out, Contains("1 confirmation, 0 audits, 1 export check"));
  set("faults", "hare");
  const Outcome failed = kevo({"export", "first", "-o", out + "2", "--check"});
  CHECK(failed.status == 1);
  CHECK_THAT(failed.out, Contains("is withdrawn, wrong in an export's check"));
  CHECK_FALSE(fs::exists(out + "2"));
  CHECK(best() == slow);
}

TEST_CASE_METHOD(Searched, "reject rules a kernel out until it is undone") {
  CHECK_THAT(refusal({"reject", fast, "--undo"}), Contains("has not been rejected"));
  CHECK(json({"reject", fast, "--reason", "not reentrant"}).at("best").at("id") == slow);
  search();
  CHECK(best() == slow);
  CHECK_THAT(refusal({"export", fast, "-o", out}), Contains("rejected by the user: not reentrant"));
  CHECK(json({"reject", fast, "--undo"}).at("best").at("id") == fast);
  CHECK(problem_status().at("withdrawals").empty());
}

TEST_CASE_METHOD(Searched, "a pinned kernel is confirmed, and stays the champion while it stands") {
  CHECK(json({"pin", slowest}).at("confirmed") == true);
  const std::string fastest = submit("cheetah takes 5");
  search();
  CHECK(best() == slowest);
  CHECK(json({"export", "first", "-o", out})[0].at("pinned") == true);
  CHECK_THAT(refusal({"pin", fast, "--undo"}), Contains("is not pinned"));
  CHECK(json({"pin", "first", "--undo"}).at("best").at("id") == fastest);

  json({"pin", slow});
  set("faults", "tortoise");
  CHECK(Json::parse(kevo({"race", fast, "--json"}).out).at("failed") == slow);
  CHECK(best() == fastest);
}

TEST_CASE_METHOD(Searched, "export takes any kernel that passes a confirmation") {
  CHECK(json({"export", slowest.substr(0, 6), "-o", out})[0].at("confirmed") == true);
  CHECK(Json::parse(read_file(out + "/manifest.json")).at("kernel") == slowest);
  CHECK(best() == fast);
  CHECK(kevo({"export", slow, fast, "-o", out}).status == 2);

  const std::string unjudged = submit("sloth takes 95");
  set("faults", "sloth");
  CHECK_THAT(refusal({"export", unjudged, "-o", out + "2"}), Contains("y[0] is wrong"));
  CHECK_FALSE(fs::exists(out + "2"));
}

TEST_CASE_METHOD(Searched, "a race compares two kernels and promotes neither") {
  CHECK(json({"race", slow, fast}).at("gain") == Approx(5));
  CHECK_THAT(kevo({"race", slowest}).out, Contains("is slower than " + fast.substr(0, 10)));
  CHECK(json({"best", "first"}).at("passed").at("races") >= 2);
  CHECK(json({"show", slowest}).at("confirmed") == false);
  CHECK_THAT(refusal({"race", fast}), Contains("would race itself"));
}

TEST_CASE_METHOD(Searched, "a removed problem is hidden, and comes back whole") {
  json({"remove", "first"});
  CHECK(json({"status"}).at("problems").empty());
  CHECK(json({"log"}).empty());
  CHECK(json({"search", "hare"}).empty());
  CHECK(json({"report", "-o", out}).at("problems").empty());
  CHECK(kevo({"dataset"}).out.empty());
  for (const Words& command : {Words{"best", problem}, Words{"show", fast}, Words{"pin", slow}}) {
    CHECK_THAT(refusal(command), Contains("first was removed"));
  }
  json({"remove", "first", "--undo"});
  CHECK(best() == fast);
  const Json latest = json({"log", "first", "--limit", "2"});
  CHECK((latest[0]["text"] == "brought back" && latest[1]["text"] == "removed"));
}

TEST_CASE_METHOD(Searched, "no command answers for an older version of a folder") {
  const std::string reference = problem + "/reference.cu";
  const std::string original = read_file(reference);
  write_file(reference, "// Another operation.\n");
  for (const char* command : {"best", "status", "show", "list", "ideas", "lineage", "ask", "pin"}) {
    CHECK_THAT(refusal({command, problem}), Contains("has changed since it was added"));
  }
  for (const char* command : {"export", "report", "bundle", "dataset"}) {
    CHECK_THAT(refusal({command, problem, "-o", out}), Contains("has changed since it was added"));
  }
  CHECK_FALSE(fs::exists(out));
  json({"pause", problem});

  const std::string news = "the champion " + fast.substr(0, 10) + " no longer applies";
  SECTION("add") {
    CHECK_THAT(kevo({"add", problem}).out, Contains(news));
  }
  SECTION("submit") {
    CHECK_THAT(kevo({"submit", problem, reference}).err, Contains(news));
  }
  CHECK(problem_status().at("best").is_null());
  write_file(reference, original);
  json({"add", problem});
  CHECK(best() == fast);
}

TEST_CASE_METHOD(Searched, "a champion is marked as outdated until it is confirmed again") {
  file("first/baseline.cu", "// A library.\n");
  set("baseline", "1");
  search();
  set("baseline", "2");
  json({"add", problem});
  CHECK_THAT(json({"best", "first"}).at("why"), Contains("has changed since its confirmation"));
  for (const Words& view : {Words{"status"}, Words{"best", "first"}, Words{"list", "first"},
                            Words{"export", "first", "-o", out}, Words{"report", "-o", "-"}}) {
    CHECK_THAT(kevo(view).out, Contains("outdated"));
  }
  search();
  CHECK(json({"best", "first"}).at("outdated") == false);
}

}  // namespace
}  // namespace kevo::test
