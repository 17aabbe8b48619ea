// `kevo report`, through the real programs.
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/report/made_up_night.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

std::string report_of(const Home& home, Words arguments = {}) {
  arguments.insert(arguments.begin(), {"report", "-o", "-"});
  const Outcome outcome = home.kevo(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

/// A champion of 5 ms two days ago, and one of 2 ms last night.
void search_two_nights(const Home& home) {
  MadeUpNight night(home, 50 * hour);
  const Id reference =
      night.judge({.source = "plain\n", .origin = Origin::reference, .model = "", .time_ms = 20});
  night.reply("writer", 1);
  const Id tiled = night.judge({.source = "tiled\n",
                                .parent = reference,
                                .idea = night.idea("Tile the loop.", reference, 4),
                                .time_ms = 5});
  night.crown(tiled, 5);
  night.interrupt("restart", "long ago", 1000);

  night.pass(45 * hour);
  night.reply("writer", 0.25);
  night.judge({.source = "sloppy\n",
               .parent = tiled,
               .idea = night.idea("Skip the tail.", tiled, std::nullopt),
               .rejection = {.verdict = Verdict::wrong, .family = "ramp"}});
  for (const std::string line : {"7", "19"}) {
    const std::string log = "kernel.cpp:" + line + ":3: error: x" + line + " is unknown\n  ^";
    night.judge(
        {.source = line, .parent = tiled, .rejection = rejection(Verdict::compile_error, log)});
  }
  Attempt wide{.source = "tiled\nwide\n",
               .parent = tiled,
               .idea = night.idea("Use wide loads.", tiled, 2.5),
               .knobs = {{"WIDTH", 4}},
               .time_ms = 2.5};
  wide.parent = night.judge(wide);
  wide.origin = Origin::tuner;
  wide.knobs["WIDTH"] = 8;
  wide.time_ms = 2;
  night.crown(night.judge(wide), 2);
  night.interrupt("outage", "no answer", 60'000);
  night.interrupt("outage", "still no answer", 30'000);
}

}  // namespace

TEST_CASE("a report tells the whole search, or one night of it") {
  const Home home;
  search_two_nights(home);

  const std::string whole = report_of(home);
  CHECK_THAT(whole, Contains("twice is 5.00× faster than the library, and ready to ship"));
  CHECK_THAT(whole, Contains("kevo export twice -o kernels/twice"));
  CHECK_THAT(whole, Contains("7 kernels judged on Some processor · 2 model replies for $1.25"));
  CHECK_THAT(whole, Contains("baseline 10.00 ms") && Contains("floor 1.000 ms"));
  CHECK(whole.find("Tile the loop.") < whole.find("Use wide loads."));
  CHECK_THAT(whole, Contains("<ins>+wide</ins>") && Contains("WIDTH 4 → 8"));
  CHECK_THAT(whole, Contains("2 helped, 1 failed") && Contains("Skip the tail."));
  CHECK_THAT(whole, Contains("caught by the input family ramp"));
  CHECK_THAT(whole, Contains("<td>2</td><td>x19 is unknown"));
  CHECK_THAT(whole, Contains("<td>3000</td><td>1400</td><td>2 of 5</td><td>2</td>"));
  CHECK_THAT(whole, Contains("long ago") && Contains("2 times") && Contains("1m 30s in all"));

  const std::string night = report_of(home, {"--since", "12h"});
  CHECK_THAT(night, Contains("5 kernels judged") && Contains("for $0.25"));
  CHECK_THAT(night, Contains("in this period\">2.50× faster") && Contains("1 helped, 1 failed"));
  CHECK_THAT(night, Contains("still no answer") && !Contains("long ago"));

  const std::string file = home.scratch.path() / "quiet.html";
  const Json quiet = home.json({"report", "twice", "--since", "1h", "-o", file});
  CHECK(quiet["conclusion"] == "Nothing new to ship");
  CHECK(quiet["problems"][0]["advice"] == "ship");
  CHECK(quiet["problems"][0]["improved"] == false);
  CHECK(quiet["bytes"] == read_file(file).size());
}

TEST_CASE("a long lineage keeps its greatest steps") {
  const Home home;
  {
    MadeUpNight night(home, hour);
    Attempt step{.time_ms = 9};
    for (int i = 0; i < 40; ++i) {
      step.source += "line\n";
      step.idea = night.idea(i == 5 ? "The leap" : "Step " + std::to_string(i), step.parent, 1);
      step.time_ms /= i == 5 ? 3 : 1.01;
      step.parent = night.judge(step);
    }
    night.crown(step.parent, step.time_ms);
  }
  CHECK_THAT(report_of(home), Contains("The leap") && Contains("Step 0<") && Contains("Step 39<") &&
                                  Contains("of less effect"));
}

TEST_CASE("a champion that is not surely faster than the baseline is not offered") {
  const Home home;
  {
    MadeUpNight night(home, hour);
    night.crown(night.judge({.source = "level", .time_ms = 9.95}), 9.95);
  }
  CHECK_THAT(report_of(home), Contains("<h1>Nothing to ship") && Contains("Keep the baseline") &&
                                  !Contains("kevo export"));
}

TEST_CASE("figures from before a change of the driver are not reported") {
  const Home home;
  {
    MadeUpNight night(home, hour);
    night.crown(night.judge({.source = "fast", .time_ms = 2}), 2);
    night.update_driver();
  }
  CHECK_THAT(report_of(home), Contains("No kernel is confirmed yet") && !Contains("5.00×"));
}

TEST_CASE("report copes with an empty archive, and explains a mistake") {
  const Home home;
  CHECK_THAT(report_of(home), Contains("Nothing has been searched yet"));
  CHECK(home.kevo({"report"}).status == 2);
  CHECK(home.kevo({"report", "-o", "-", "--since", "yesterday"}).status == 2);

  const Outcome unwritable = home.kevo({"report", "-o", home.scratch.path() / "no/folder.html"});
  CHECK(unwritable.status == 1);
  CHECK_THAT(unwritable.err, Contains("cannot write"));

  const std::string kept = home.file("kept.html", "earlier");
  CHECK(home.kevo({"report", "unknown", "-o", kept}).status == 1);
  CHECK(read_file(kept) == "earlier");
}

TEST_CASE("a real search is reported with its islands") {
  const Home home;
  home.json({"submit", home.problem, home.file("mine.cpp", twice_kernel(right_body)), "--idea",
             "Do it once."});
  home.json({"run", "twice", "--until-idle"});
  CHECK_THAT(report_of(home), Contains("kevo export twice") && Contains("Do it once.") &&
                                  Contains("Island 0") && Contains("class=\"held\"") &&
                                  Contains("over the plain reference"));
}

}  // namespace kevo::test
