#include <catch2/catch.hpp>

#include "daemon/tools/table.hpp"
#include "evo/replies/edits.hpp"
#include "util/json_codec.hpp"

namespace kevo::tools {
namespace {

using Catch::Contains;

Parameters sample_parameters() {
  return {{"name", Kind::text, "Its name.", true, 0, 8},
          {"stage", Kind::text, "", false, 0, 8, {"a", "b"}},
          {"count", Kind::integer, "", false, 1, 9},
          {"loud", Kind::flag},
          {"knobs", Kind::knobs, "", false, 0, 2},
          {"edits", Kind::edits, "", false, 0, 2}};
}

TEST_CASE("a tool's schema and its checks come from one declaration") {
  const Json schema = Json::parse(schema_of(sample_parameters()));
  CHECK(schema.at("required") == Json::array({"name"}));
  CHECK(schema.at("additionalProperties") == false);
  CHECK(schema.at("properties").at("count").at("maximum") == 9);
  CHECK(schema.at("properties").at("stage").at("enum") == Json::array({"a", "b"}));
  CHECK(schema.at("properties").at("edits").at("items").at("properties").contains("search"));

  const Arguments read = read_arguments(
      sample_parameters(),
      R"({"name": "\ufeffa\r\nb", "stage": "", "count": 9, "loud": null, "knobs": {"K": -1},
          "edits": [{"search": "x", "replace": ""}]})");
  CHECK(read.text("name") == "a\nb");
  CHECK(read.integer("count", 0) == 9);
  CHECK(!read.has("stage"));
  CHECK(!read.has("loud"));
  CHECK(read.get<KnobValues>("knobs").at("K") == -1);
  CHECK(read.get<std::vector<Edit>>("edits").at(0).search == "x");

  for (const Tool& tool : all_tools()) {
    const Json listed = Json::parse(schema_of(tool.parameters));
    CHECK(listed.at("properties").is_object());
    CHECK(listed.at("properties").size() == tool.parameters.size());
  }
}

TEST_CASE("broken, oversized and hostile arguments get a short error that names the fix") {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  const std::vector<std::pair<std::string, std::string>> calls{
      {"", "`name` is missing. Its name."},
      {R"({"name": "a)", "cut off"},
      {"{\"name\": \"a\nb\"}", "not valid JSON at byte 12"},
      {"{\"name\": \"\xff\"}", "not valid JSON"},
      {"[1]", "one JSON object"},
      {R"({"name": )" + deep + "}", "`name` must be a string"},
      {R"({"knobs": {"K": )" + deep + "}}", "`knobs` must be an object"},
      {std::string(max_argument_bytes + 1, ' '), "Write less"},
      {R"({"name": "123456789"})", "has 9 bytes, and may have 8"},
      {R"({"nmae": "a"})", "did you mean 'name'"},
      {"{\"" + std::string(100'000, 'x') + "\": 1}", "expected one of: name, stage"},
      {R"({"stage": "c"})", "one of: a, b"},
      {R"({"count": 0})", "from 1 to 9"},
      {R"({"count": "3"})", "from 1 to 9"},
      {R"({"count": 1e999})", "too large"},
      {R"({"loud": 1})", "true or false"},
      {R"({"knobs": {"K": 18446744073709551615}})", "integers"},
      {R"({"edits": [{"old": "a", "new": "b"}]})", R"({"search": TEXT, "replace": TEXT})"},
      {R"({"edits": [{"replace": "", "search": ")" + std::string(9000, 'x') + "\"}]}",
       "Send a whole"}};
  for (const auto& [text, advice] : calls) {
    std::string error;
    try {
      read_arguments(sample_parameters(), text);
    } catch (const Error& thrown) {
      error = thrown.what();
    }
    CHECK_THAT(error, Contains(advice));
    CHECK(error.size() < 200);
  }
}

TEST_CASE("an edit takes part of a line, or whole lines at any indentation") {
  const std::string source = "int a = 1;\n  int b = 1;\n=======\n";
  CHECK(replies::apply_edit(source, "b = 1", "b = 2", 1) == "int a = 1;\n  int b = 2;\n=======\n");
  CHECK(replies::apply_edit(source, "b =\n", "c =\n", 1) == "int a = 1;\n  int c = 1;\n=======\n");
  CHECK(replies::apply_edit(source, "int a=1;\nint b=1;", "c", 1) == "c\n=======\n");
  CHECK(replies::apply_edit(source, "=======\n", "", 1) == "int a = 1;\n  int b = 1;\n");
  CHECK_THROWS_WITH(replies::apply_edit(source, "= 1;", "", 3),
                    Contains("edit 3 matches 2 places"));
  CHECK_THROWS_WITH(replies::apply_edit(source, "int b = 7;", "", 1),
                    Contains("are:\n  int b = 1;"));
  CHECK_THROWS_WITH(replies::apply_edit(source, "", "x", 1), Contains("is empty"));
}

}  // namespace
}  // namespace kevo::tools
