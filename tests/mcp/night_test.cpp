#include <catch2/catch.hpp>

#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

TEST_CASE("kevod drives a coding agent through a branch, and keeps its kernel and its lesson") {
  Home user;
  const std::filesystem::path log = user.scratch.path() / "seen.json";
  user.environment = {"PATH=" + (source_dir() / "tests/mcp/stand_in:").string() + getenv("PATH"),
                      "STAND_IN_LOG=" + log.string()};
  user.configure("[search]\nislands = 1\nideas = 1\nbranches = 1\n");
  user.json({"run", user.problem, "--model", "claude-code", "--turns", "2", "--until-idle"});

  const Json best = user.json({"best", "twice"});
  CHECK(best["model"] == "claude-code");
  const Json idea = user.json({"show", best["idea_id"]});
  CHECK_THAT(to_text(idea), Catch::Contains("A sum is exact."));

  const Json seen = Json::parse(read_file(log));
  CHECK_FALSE(std::filesystem::exists(seen["folder"].get<std::string>()));
  for (const Json& tool : seen["tools"]) {
    CHECK(tool["name"] != "export");
    CHECK_FALSE(tool["inputSchema"]["properties"].contains("file"));
    CHECK_FALSE(tool["inputSchema"]["properties"].contains("problem"));
  }
  CHECK_THAT(to_text(seen["calls"][1]), Catch::Contains("Tool calls left: 0."));
  CHECK(seen["calls"][2]["isError"] == true);
}

}  // namespace
}  // namespace kevo::test
