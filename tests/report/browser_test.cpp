// The page as headless Chromium lays it out.
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/report/made_up_night.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

constexpr const char* chromium = "/usr/bin/chromium";

/// In an idea, a source, a model's name, a compiler's log and an interruption.
void search_with_hostile_text(const Home& home) {
  const std::string unbroken(300, 'W');
  MadeUpNight night(home, hour);
  const Id parent = night.judge({.source = "plain\n", .origin = Origin::reference, .time_ms = 9});
  night.pass(60'000);
  night.reply(hostile, 0.5);
  night.judge({.source = "broken",
               .parent = parent,
               .idea = night.idea(unbroken, parent, std::nullopt),
               .rejection = rejection(Verdict::compile_error, hostile + unbroken)});
  night.crown(night.judge({.source = hostile + unbroken + '\n',
                           .parent = parent,
                           .idea = night.idea(hostile + unbroken, parent, 3),
                           .model = hostile,
                           .time_ms = 3}),
              3);
  night.interrupt("outage", hostile + unbroken, 1000);
}

Json inspect(const std::filesystem::path& folder) {
  std::filesystem::copy(source_dir() / "tests/report/inspector.html", folder);
  const Outcome browser =
      Process({"HOME=" + folder.string(), chromium, "--headless", "--no-sandbox", "--disable-gpu",
               "--disable-dev-shm-usage", "--disable-background-networking",
               "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
               "--dump-dom", "file://" + (folder / "inspector.html").string()})
          .wait();
  INFO(browser.out << browser.err);
  const std::size_t begin = browser.out.find("[{");
  REQUIRE(begin != std::string::npos);
  return Json::parse(browser.out.substr(begin, browser.out.rfind("}]") + 2 - begin));
}

}  // namespace

TEST_CASE("in a browser the page fits and reads in light and dark, and text stays text") {
  if (!std::filesystem::exists(chromium)) return mark_skipped("chromium is not installed");
  const Home home;
  search_with_hostile_text(home);
  home.json({"report", "--since", "2h", "-o", home.scratch.path() / "report.html"});

  const Json views = inspect(home.scratch.path());
  REQUIRE(views.size() == 4);
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Json& view = views[i];
    INFO("frame " << i << ": " << view);
    CHECK(view["dark"] == (i % 2 == 1));
    CHECK(view["overflow"] == 0);
    CHECK(view["min_contrast"] >= 4.5);
    REQUIRE(view["chart_widths"].size() == 2);
    for (const Json& width : view["chart_widths"]) CHECK(width > 150);
    CHECK(view["foreign"] == 0);
    CHECK(view["shown_as_text"] == 7);
    CHECK(view["runs_scripts"] == false);
  }
}

}  // namespace kevo::test
