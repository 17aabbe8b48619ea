#include <catch2/catch.hpp>

#include "evo/types/expression.hpp"
#include "evo/types/json.hpp"
#include "util/files.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

using namespace kevo;
using Catch::Contains;

TEST_CASE("shape expressions follow C++ precedence") {
  const DimValues dims{{"H", 224}, {"K", 11}};
  CHECK(evaluate("(H + 2*2 - K) / 4 + 1", dims) == 55);
  CHECK(evaluate("H - K - 1", dims) == 212);
  CHECK(evaluate("H % 5 * 2", dims) == 8);
}

TEST_CASE("a bad shape expression names its fault") {
  CHECK_THROWS_WITH(evaluate("N + 1", {}), Contains("N is not a dim"));
  CHECK_THROWS_WITH(evaluate("1 / 0", {}), Contains("division by zero"));
  CHECK_THROWS_WITH(evaluate("(1", {}), Contains("')' is missing"));
  CHECK_THROWS_WITH(evaluate("1 2", {}), Contains("unexpected '2'"));
  CHECK_THROWS_WITH(evaluate("4294967296 * 4294967296", {}), Contains("overflows"));
  CHECK_THROWS_WITH(evaluate(std::string(10000, '('), {}), Contains("too many parentheses"));
}

TEST_CASE("knobs are read from comments and default to their first value") {
  const auto knobs = parse_knobs(
      "// knob THREADS: 256, 512, 256\r\n  //knob TILE : 8, 16  // rows\n// knob values vary\n");
  REQUIRE(knobs.size() == 2);
  CHECK(knobs[0].values == std::vector<std::int64_t>{256, 512});
  CHECK(describe(choose_knobs(knobs)) == "THREADS=256 TILE=8");
  CHECK(describe(choose_knobs(knobs, {{"THREADS", 7}, {"TILE", 16}})) == "THREADS=256 TILE=16");
}

TEST_CASE("a malformed knob names its line") {
  CHECK_THROWS_WITH(parse_knobs("\n// knob A: 1, two"), Contains("line 2") && Contains("'two'"));
  CHECK_THROWS_WITH(parse_knobs("// knob A: 1\n// knob A: 2"), Contains("declared twice"));
}

TEST_CASE("records read back from JSON, with defaults for missing members") {
  Judgement judgement = rejection(Verdict::wrong, "cut \xE2\x80");
  judgement.measurement = Measurement{.time_ms = 1.5};
  const Json json = Json::parse(to_text(judgement));
  CHECK(json["verdict"] == "wrong");
  CHECK(json.get<Judgement>().measurement->time_ms == 1.5);
  CHECK(Json::parse(R"({"later": 1})").get<Judgement>().verdict == Verdict::evaluator_error);
}

TEST_CASE("a figure that is not finite costs a record only that figure") {
  const Measurement written{.time_ms = 2, .counters = {{"lost", std::nan("")}, {"kept", 1}}};
  const auto read = Json::parse(to_text(written)).get<Measurement>();
  CHECK(read.time_ms == 2);
  CHECK(read.counters == std::map<std::string, double>{{"kept", 1}});
}

TEST_CASE("ids tell apart parts that join to the same text") {
  CHECK(id_of({"ab", "c"}) != id_of({"a", "bc"}));
}

TEST_CASE("text is shortened between characters") {
  CHECK(shortened("a\xC3\xA9z", 2) == "a...");
}

TEST_CASE("files are never written outside their folder") {
  const ScratchFolder folder;
  write_files(folder.path(), {{"a/b.txt", "text"}});
  CHECK(read_file(folder.path() / "a/b.txt") == "text");
  CHECK_THROWS_WITH(write_files(folder.path() / "a", {{"../c", ""}}), Contains("not a path"));
}
