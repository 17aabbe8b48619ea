#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

TEST_CASE_METHOD(Home, "after an edit every old kernel is judged again, the rejected too") {
  const auto submit = [&](const std::string& body) -> std::string {
    return json({"submit", problem, file("k.cpp", twice_kernel(body))}).at("id");
  };
  const std::string doubles = submit(right_body);
  const std::string repeats = submit(std::string(right_body) + "  // the same machine code");
  const std::string triples = submit(wrong_body);
  json({"run", problem, "--until-idle"});
  REQUIRE(json({"show", triples}).at("verdict") == "wrong");

  const std::filesystem::path reference = std::filesystem::path(problem) / "reference.cpp";
  write_file(reference, replace_all(read_file(reference), "= std::ldexp", "= 1.5 * std::ldexp"));
  json({"run", problem, "--until-idle"});
  CHECK(json({"show", doubles}).at("verdict") == "wrong");
  CHECK(json({"show", repeats}).at("verdict") == "wrong");
  const Json best = json({"best", "twice"});
  CHECK(best.at("id") == triples);
  CHECK(best.at("origin") == "user");
}

}  // namespace
}  // namespace kevo::test
