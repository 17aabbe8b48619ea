// `kevo dataset`, through the real programs.
#include <catch2/catch.hpp>
#include <set>

#include "evo/types/json.hpp"
#include "tests/report/made_up_night.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

Json rows_of(const Home& home, Words arguments = {}) {
  arguments.insert(arguments.begin(), "dataset");
  const Outcome outcome = home.kevo(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(
      std::ranges::all_of(outcome.out, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  Json rows = Json::array();
  for (const std::string_view line : split(outcome.out, '\n')) {
    if (!line.empty()) rows.push_back(Json::parse(line));
  }
  return rows;
}

Words column(const Json& rows, const char* name) {
  Words values;
  for (const Json& row : rows) values.push_back(row.at(name));
  return values;
}

void check_one_flat_schema(const Json& rows) {
  std::set<std::string> schemas;
  for (const Json& row : rows) {
    std::string schema;
    for (const auto& [name, value] : row.items()) {
      schema += name + ':' + (value.is_number_float() ? "float" : value.type_name()) + ' ';
    }
    schemas.insert(schema);
  }
  REQUIRE(schemas.size() == 1);
  CHECK_THAT(*schemas.begin(), !Contains(":null") && !Contains(":array") && !Contains(":object"));
}

void breed_a_family(const Home& home) {
  MadeUpNight night(home, 30 * hour);
  const Id parent =
      night.judge({.source = "plain", .origin = Origin::reference, .model = "", .time_ms = 8});
  const Id idea = night.idea(hostile, parent, 4);
  const Id fast = night.judge({.source = "fast", .parent = parent, .idea = idea, .time_ms = 2});
  night.judge({.source = "level", .parent = parent, .time_ms = 2.05});
  night.judge({.source = "noisy", .parent = parent, .time_ms = 3, .spread = 0.6});
  night.pass(29 * hour);
  night.judge({.source = "slow", .parent = parent, .model = "other", .time_ms = 6});
  night.judge(
      {.source = "wrong",
       .parent = parent,
       .rejection = {.verdict = Verdict::wrong, .reason = "on ramp", .feedback = "it is off"}});
  for (const int width : {2, 4}) {
    night.judge({.source = "fast",
                 .parent = fast,
                 .origin = Origin::tuner,
                 .knobs = {{"WIDTH", width}},
                 .time_ms = 4.0 / width});
  }
}

}  // namespace

TEST_CASE("a dataset has a row for each kernel, all of one schema") {
  const Home home;
  breed_a_family(home);
  const Json rows = rows_of(home);
  REQUIRE(column(rows, "child") ==
          Words{"plain", "fast", "level", "noisy", "slow", "wrong", "fast", "fast"});
  check_one_flat_schema(rows);

  const Json& fast = rows[1];
  CHECK(fast["parent"] == "plain");
  CHECK(fast["gain"] == 4.0);
  CHECK(fast["idea"] == replace_all(hostile, "\xFF", "\uFFFD"));
  CHECK(fast["idea_model"] == "thinker");
  CHECK(fast["child_model"] == "writer");
  CHECK_THAT(fast["definition"].get<std::string>(), Contains("void run(Args a)"));
  CHECK(rows[5]["verdict"] == "wrong");
  CHECK(rows[5]["gain"] == 0.0);
  CHECK(rows[5]["feedback"] == "it is off");
  CHECK_THAT(rows[5].dump(), !Contains("on ramp"));
}

TEST_CASE("a dataset's filters select rows") {
  const Home home;
  breed_a_family(home);
  const auto children = [&](const Words& filter) { return column(rows_of(home, filter), "child"); };
  CHECK(children({"--verdict", "wrong"}) == Words{"wrong"});
  CHECK(children({"twice", "--model", "other"}) == Words{"slow"});
  CHECK(children({"--since", "12h", "--origin", "model"}) == Words{"slow", "wrong"});
  CHECK(children({"--min-gain", "3"}) == Words{"fast", "level"});
  CHECK(children({"--limit", "2"}) == Words{"plain", "fast"});
  CHECK(children({"--model", "nobody"}).empty());

  const Outcome mistaken = home.kevo({"dataset", "--verdict", "good"});
  CHECK(mistaken.status == 2);
  CHECK_THAT(mistaken.err, Contains("--verdict"));
}

TEST_CASE("pairs are siblings whose difference is beyond noise") {
  const Home home;
  breed_a_family(home);
  const Json pairs = rows_of(home, {"--pairs"});
  CHECK(column(pairs, "chosen") == Words{"fast", "fast"});
  REQUIRE(column(pairs, "rejected") == Words{"slow", "wrong"});
  CHECK(pairs[0]["gain"] == 3.0);
  check_one_flat_schema(pairs);

  CHECK(column(rows_of(home, {"--pairs", "--verdict", "ok"}), "rejected") == Words{"slow"});
  CHECK(rows_of(home, {"--pairs", "--min-gain", "3.5"}).empty());
  CHECK(column(rows_of(home, {"--pairs", "--origin", "tuner"}), "chosen_knobs") ==
        Words{"WIDTH=4"});
}

TEST_CASE("a source that failed a confirmation is neither an example nor the best time") {
  const Home home;
  {
    MadeUpNight night(home, hour);
    const Id parent = night.judge({.source = "plain", .origin = Origin::seed, .time_ms = 8});
    night.judge({.source = "honest", .parent = parent, .time_ms = 4});
    Attempt cheat{.source = "cheat", .parent = parent, .time_ms = 2};
    cheat.parent = night.judge(cheat);
    cheat.origin = Origin::tuner;
    cheat.knobs = {{"WIDTH", 2}};
    night.fail_confirmation(night.judge(cheat));
  }
  CHECK(column(rows_of(home), "verdict") == Words{"ok", "ok", "wrong"});
  CHECK(rows_of(home, {"--pairs"}).empty());
  CHECK_THAT(home.kevo({"report", "-o", "-"}).out, Contains("it ends at 4.000 ms"));
}

TEST_CASE("a dataset spans requests and contexts, and compares times within one only") {
  constexpr int earlier = 70;
  const Home home;
  {
    MadeUpNight night(home, hour);
    const Id parent = night.judge({.source = "0", .time_ms = 8});
    for (int i = 1; i < earlier; ++i) {
      night.judge({.source = std::to_string(i), .parent = parent, .time_ms = 4});
    }
    night.update_driver();
    night.judge({.source = "later", .parent = parent, .time_ms = 1});
  }
  const Json rows = rows_of(home);
  REQUIRE(rows.size() == earlier + 1);
  CHECK(rows[earlier - 1]["gain"] == 2.0);
  CHECK(rows[earlier]["gain"] == 0.0);
  CHECK(rows[earlier]["context"] != rows[0]["context"]);
  CHECK(rows_of(home, {"--pairs"}).empty());

  const std::string file = home.scratch.path() / "rows.jsonl";
  CHECK(home.json({"dataset", "-o", file})["rows"] == earlier + 1);
  CHECK(std::ranges::count(read_file(file), '\n') == earlier + 1);
  CHECK(home.kevo({"dataset", "-o", "/dev/full"}).status == 1);
}

}  // namespace kevo::test
