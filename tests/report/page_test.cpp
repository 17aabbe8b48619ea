// The page's rules, on report made by the test.
#include "cli/report/page.hpp"

#include <catch2/catch.hpp>

#include "cli/report/html.hpp"
#include "daemon/reporting/report_builder.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using api::Advice;
using api::ProblemReport;
using Catch::Contains;
using reporting::Moment;

ProblemReport crowned(const std::string& name, Interval speedup) {
  const Confirmation confirmation{.judgement = {.measurement = Measurement{.floor_ms = 1}},
                                  .time_ms = {10 / speedup.value},
                                  .baseline = "the library",
                                  .baseline_ms = 10,
                                  .speedup = speedup,
                                  .worst_case_speedup = speedup.value};
  return {.name = name,
          .champion = api::Promotion{id_of({name}), 1, confirmation},
          .advice = speedup.low > 1 ? Advice::ship : Advice::keep_baseline};
}

std::string page_of(std::vector<ProblemReport> problems) {
  return page::render({.until = 1, .problems = std::move(problems)});
}

}  // namespace

TEST_CASE("what is put into markup is escaped, unless it is markup") {
  const page::Html inner("<i title=\"{}\">{}</i>", "\"'", "<&>{}\x1b[31m\xE2\x80\xAE\xE2\x80\xAC");
  CHECK(page::Html("<b>{}{:.1f}</b>", inner, 2.0).markup() ==
        "<b><i title=\"&#34;&#39;\">&#60;&#38;&#62;{}</i>2.0</b>");
}

TEST_CASE("a champion with a doubt is set apart on the first screen") {
  ProblemReport doubtful = crowned("doubtful", {3, 2.9, 3.1});
  doubtful.advice = Advice::look_first;
  doubtful.why = "racecheck did not run";
  const std::string html = page_of({doubtful, crowned("sure", {2, 1.9, 2.1})});
  CHECK_THAT(html.substr(0, html.find("</header>")),
             Contains("1 faster kernel ready to ship, and 1 to look at first") &&
                 Contains("To ship</span><code>kevo export sure -o") && Contains(doubtful.why) &&
                 Contains("After a look</span><code>kevo export doubtful -o"));
}

TEST_CASE("each case has its figures, and names a champion of its own") {
  ProblemReport problem = crowned("a", {2, 1.9, 2.1});
  problem.cases = {{.dims = {{"N", 8}}}, {.dims = {{"N", 4096}}}};
  problem.champion->confirmation.cases = {{.speedup = {0.5}}, {.speedup = {2.5}}};
  problem.case_champions = {{"abcd", {1.25}}, {}};
  CHECK_THAT(page_of({problem}), Contains("N=4096") && Contains("2.50×") &&
                                     Contains("\"bad\">0.50×") &&
                                     Contains("abcd</code> here: 1.25×"));
}

TEST_CASE("the page leads with what improved, and exports only that") {
  ProblemReport old = crowned("old", {9, 8.9, 9.1});
  old.earlier_champion = old.champion;
  const std::string html = page_of({old,
                                    {.name = "none"},
                                    crowned("slow", {0.5, 0.4, 0.6}),
                                    crowned("good", {2, 1.9, 2.1}),
                                    crowned("best", {3, 2.9, 3.1})});
  CHECK_THAT(html, Contains("<h1>2 faster kernels ready to ship</h1>"));
  CHECK_THAT(html, Contains("<code>kevo export best good -o kernels</code>"));
  CHECK(html.find("#problem-good") < html.find("#problem-old"));
  CHECK(html.find("#problem-slow") < html.find("#problem-none"));
  CHECK_THAT(page_of({old}), Contains("<h1>Nothing new to ship</h1>") && !Contains("kevo export"));
}

TEST_CASE("the page gives the speed-up over a slower baseline too") {
  ProblemReport problem = crowned("a", {2, 1.9, 2.1});
  problem.champion->confirmation.baselines = {{"the library", 10, {2, 1.9, 2.1}},
                                              {"eager", 35, {7, 6.9, 7.1}}};
  CHECK_THAT(page_of({problem}),
             Contains("Against eager, which takes 35.00 ms: 7.0") && !Contains("Against the"));
}

TEST_CASE("the page says where the truth is only the baseline") {
  ProblemReport problem = crowned("a", {2, 1.9, 2.1});
  CHECK_THAT(page_of({problem}), !Contains("truth"));
  problem.baseline_is_truth = true;
  CHECK_THAT(page_of({problem}), Contains("the truth is only the baseline"));
}

TEST_CASE("the page says when even the plain reference beats the baseline") {
  ProblemReport problem = crowned("a", {20, 19, 21});
  problem.validation = {.baseline_ms = 10, .reference_ms = 2.5};
  CHECK_THAT(page_of({problem}), Contains("even the plain reference is 4.00× faster"));
  problem.validation.reference_ms = 0;
  CHECK_THAT(page_of({problem}), !Contains("plain reference"));
}

TEST_CASE("the second chart is against dollars, or against replies where they are free") {
  const double usd = GENERATE(0.0, 0.5);
  ProblemReport problem{.name = "a", .validation = {.baseline_ms = 4}};
  problem.progress = reporting::progress_of(
      {{.when = 0, .kind = Moment::Kind::reply, .usd = usd}, {.when = 9000, .time_ms = 4}}, 0);
  const std::string html = page_of({problem});
  CHECK(contains(html, "against dollars") == (usd > 0));
  CHECK(contains(html, "against model replies") == (usd == 0));
  CHECK_THAT(html, Contains("baseline 4.000 ms") && !Contains("nan%") && !Contains("inf%"));
}

TEST_CASE("a progress cuts pauses short, and stays small") {
  constexpr int kernels = 100'000;
  std::vector<Moment> moments{{.when = -86'400'000, .kind = Moment::Kind::reply, .usd = 2}};
  for (int i = 0; i < kernels; ++i) {
    moments.push_back({.when = Timestamp{36} * i, .time_ms = i % 2 == 1 ? 1.0 * kernels - i : 1e6});
  }
  const api::ProgressCurve progress = reporting::progress_of(moments, 5e5);
  CHECK(progress.end.hours == Approx(1 + api::max_pause_minutes / 60.0).margin(1e-3));
  CHECK(progress.records.size() + progress.sample.size() < 1000);
  CHECK(progress.records.front().time_ms == 5e5);
  CHECK(progress.records.back().time_ms == 1);
  CHECK(progress.records.back().usd == 2);
}

TEST_CASE("a page keeps to its size, and names the commands for what it leaves out") {
  ProblemReport problem = crowned("a", {2, 1.9, 2.1});
  const api::Ancestor step{.kernel = "bbbb", .from = "aaaa", .rewrites = true};

  SECTION("diffs") {
    problem.lineage.assign(12, step);
    for (auto& each : problem.lineage) each.source = std::string(90'000, '<') + '\n';
    const std::string html = page_of({problem});
    CHECK(html.size() <= page::max_bytes);
    CHECK((contains(html, "<ins>") && contains(html, "kevo diff aaaa bbbb")));
  }
  SECTION("problems") {
    problem.lineage.assign(24, step);
    for (auto& each : problem.lineage) each.idea = std::string(4000, '<');
    const std::string html = page_of(std::vector(11, problem));
    CHECK(html.size() <= page::max_bytes);
    CHECK((contains(html, "How the champion") && contains(html, "kevo report a -o a.html")));
  }
}

}  // namespace kevo
