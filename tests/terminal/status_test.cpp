#include <algorithm>
#include <catch2/catch.hpp>
#include <csignal>

#include "cli/display/overview.hpp"
#include "daemon/protocol/codec.hpp"
#include "daemon/protocol/format.hpp"
#include "daemon/reporting/advice.hpp"
#include "daemon/scheduling/search_store.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/types/json.hpp"
#include "tests/support/harness.hpp"
#include "tests/terminal/morning.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Morning, "status says in one screen what to ship") {
  CHECK(json({"status"}).at("problems").at(0).at("gain_24h") == 2);
  const std::string wide = on_terminal(80, {"status"}, {"NO_COLOR=1"});
  CHECK_THAT(
      wide,
      Contains("On New Chip, against OpenBLAS") && Contains("kevo export twice -o DIR") &&
          Contains(short_id(tuned.id) + "  1.000 ms  4.000x 3.960-4.040    50%  2.000x  yes"));
  CHECK(std::ranges::count(wide, '\n') < 24);
  CHECK_THAT(on_terminal(40, {"status"}, {"NO_COLOR=1"}),
             Contains("twice    4.000x 3.960-4.040    50%  yes"));
  CHECK_THAT(kevo({"status", "twice"}).out,
             Contains("5.000x (4.900 to 5.100) against Eigen at 5.000 ms"));
  CHECK(json({"status"}).at("problems").at(0).at("baselines").size() == 2);
}

TEST_CASE("problems with different baselines share one table") {
  std::vector<api::ProblemStatus> problems{{{.problem = "one", .device = "Chip"}},
                                           {{.problem = "two", .device = "Chip"}}};
  problems[0].baseline = "cuDNN";
  problems[1].baseline = "cuBLAS";
  const std::string text = cli::rendered(cli::champions_listing(problems), false);
  CHECK_THAT(text, Catch::Matches("On Chip\nPROBLEM .* AGAINST\none .* cuDNN\ntwo .* cuBLAS\n"));
}

TEST_CASE_METHOD(Morning, "whatever casts doubt on a champion keeps it from a yes") {
  const Json champion = json({"best", "twice"});
  CHECK(champion.at("advice") == "ship");
  const auto advice_with = [&](const Json& changes) {
    Json changed = champion;
    changed.merge_patch(changes);
    const auto [advice, why] = reporting::ship_advice(changed);
    return std::string(name_of(advice)) + ": " + why;
  };
  using Catch::StartsWith;
  CHECK_THAT(advice_with(Json::object()), StartsWith("ship"));
  CHECK_THAT(advice_with({{"speedup_low", 0.99}}),
             StartsWith("keep_baseline: it is not surely faster"));
  CHECK_THAT(advice_with({{"speedup_low", 0.8}, {"speedup_high", 0.9}}),
             StartsWith("keep_baseline: it is slower"));
  const Json skipped = std::vector<Check>{{.name = "racecheck"}};
  for (const Json& doubt :
       {Json{{"worst_case_speedup", 0.9}}, Json{{"baseline_is_truth", true}},
        Json{{"tolerance_factor", 4}}, Json{{"baseline", plain_reference_name}},
        Json{{"checks", skipped}}, Json{{"target", "cuda"}}, Json{{"outdated", true}},
        Json{{"warnings", Words{"odd"}}}, Json{{"measurement", {{"below_floor", true}}}}}) {
    INFO(doubt);
    CHECK_THAT(advice_with(doubt), StartsWith("look_first: "));
  }
  const Json missing = std::vector<MissingBaseline>{{"FlashInfer", "not installed"}};
  CHECK(advice_with({{"missing_baselines", missing}}) ==
        "look_first: it was not raced against FlashInfer, which is missing");
  CHECK_THAT(advice_with({{"throttling", Throttling{.repeated = 1000}}}), StartsWith("ship"));
  CHECK(advice_with({{"throttling", Throttling{.kept = 1000}}}) ==
        "look_first: it was timed while the GPU throttled");
  CHECK_THAT(advice_with({{"sustained", Sustained{.time_ms = 1, .baseline_ms = 2}}}),
             StartsWith("ship"));
  CHECK_THAT(advice_with({{"sustained", Sustained{.time_ms = 2, .baseline_ms = 1}}}),
             StartsWith("look_first: under sustained load"));
}

/// A kernel that takes these times in two cases, as the judge would confirm it.
Confirmation in_cases(double first_ms, double second_ms) {
  Confirmation confirmation = confirmed_at((first_ms + second_ms) / 2);
  confirmation.judgement.measurement->case_times_ms = {first_ms, second_ms};
  for (const double time_ms : {first_ms, second_ms}) {
    const Confirmation alone = confirmed_at(time_ms);
    confirmation.cases.push_back({alone.time_ms, alone.baseline_ms, alone.speedup});
  }
  return confirmation;
}

TEST_CASE_METHOD(Home, "each case is shown with its own champion, and a weaker truth is named") {
  Files files = read_problem_folder(problem);
  files["problem.toml"] = replace_all(files["problem.toml"], "16384", "{ min = 1, max = 4096 }") +
                          "[[cases]]\ndims = { N = 4096 }\n[[cases]]\ndims = { N = 64 }\n";
  Problem twice = parse_problem(files, problem);
  twice.files["baseline.cpp"] = twice.files.extract("reference.cpp").mapped();
  const Validation validation{
      .environment = {.target = Target::cpu}, .baseline = "OpenBLAS", .baseline_ms = 4};
  std::filesystem::create_directories(home);
  Id specialist;
  {
    Archive archive(home / "archive");
    SearchStore store(archive, {}, read_text_folder(source_dir() / "etc/prompts"));
    store.enter({"twice", twice.version, context_id(twice, validation.environment), validation},
                twice);
    const auto try_kernel = [&](const std::string& source, const Confirmation& confirmation) {
      Id id = store.submit("twice", source, "");
      store.on_screened(QueuedJob(store.jobs().rbegin()->second), confirmation.judgement, true, {});
      store.on_evidence(archive.kernel(id).value(),
                        {.purpose = Purpose::confirm,
                         .confirmation = confirmation,
                         .rival = store.standings("twice")->fastest()},
                        {});
      return id;
    };
    try_kernel("// for all", in_cases(2, 2));
    Confirmation lopsided = in_cases(4, 1);
    lopsided.crowned = false;
    lopsided.cases[1].gain = Interval{2, 1.9, 2.1};
    lopsided.cases[1].wins = true;
    specialist = try_kernel("// for the small", lopsided);
  }

  const Json cases = json({"best", "twice"}).at("cases");
  CHECK(cases.at(0).at("champion").is_null());
  CHECK(cases.at(1).at("speedup") == 2);
  CHECK(cases.at(1).at("champion").at("speedup") == 4);
  for (const char* command : {"best", "status"}) {
    CHECK_THAT(kevo({command, "twice"}).out,
               Contains("N=64 ") &&
                   Contains("its own champion, " + short_id(specialist) + ": 1.000 ms") &&
                   Contains("the check is weaker") && !Contains("0.000 us"));
  }
}

TEST_CASE_METHOD(Morning, "watch redraws a terminal, and gives a pipe lines") {
  const std::string live = on_terminal(80, {"watch", "--for", "0s"});
  CHECK_THAT(live, Catch::StartsWith("\x1b[H") && Contains("▅▅▅▅▅▅▅▅██") && Contains("pace"));
  CHECK_THAT(kevo({"watch", "--for", "0s"}).out, Contains("4.000x") && !Contains("\x1b"));
  const std::string lines = kevo({"watch", "--for", "0s", "--json"}).out;
  CHECK(std::ranges::count(lines, '\n') == 1);
  CHECK(Json::parse(lines).at("problems").at(0).at("trend").back() == 4);
}

TEST_CASE_METHOD(Home, "watch outlasts kevod without starting another, and ends at Ctrl-C") {
  const std::string log = file("watch.log", "");
  Process watch({"KEVO_HOME=" + home.string(), "sh", "-c",
                 R"(exec "$0" watch --json --every 0.1s >"$1")", programs / "kevo", log});
  wait_until("it shows a status", [&] { return contains(read_file(log), "on_demand"); });
  json({"stop"});
  wait_until("it notices", [&] { return contains(watch.err(), "kevod has stopped"); });
  CHECK(kevo({"ping"}).status == 1);

  const auto service = start_service();
  wait_until("it shows the service", [&] { return contains(read_file(log), "\"service\""); });
  watch.signal(SIGINT);
  CHECK(watch.wait().status == 0);
  CHECK(kevo({"ping"}).status == 0);
}

}  // namespace
}  // namespace kevo::test
