#include <catch2/catch.hpp>

#include "tests/torch/torch_home.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

TEST_CASE("the official MCP client takes a problem from its reference to an exported champion") {
  const TorchHome user;
  const std::string look = "import importlib.util as u; exit(not u.find_spec('mcp_types'))";
  if (Process({user.python, "-c", look}).wait().status != 0) {
    return mark_skipped("it needs the package mcp 2 in python3, or in KEVO_TEST_PYTHON");
  }
  const Outcome outcome =
      Process({"KEVO_HOME=" + user.home.string(), user.python,
               source_dir() / "tests/mcp/sdk_client.py", bin_dir() / "kevo", user.scratch.path()})
          .wait();
  INFO(outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);

  CHECK(user.kevo({"ping"}).status == 1);  // kevod ended with the server
  const Json best = user.json({"best", "twice"});
  CHECK(best["model"] == "a-client");
  CHECK(best["idea"] == "Multiply once.");
  CHECK_THAT(read_file(user.scratch.path() / "project/out/manifest.json"),
             Catch::Contains(best["id"].get<std::string>()));
}

TEST_CASE("the skill fits the instructions of an MCP server") {
  const Home user;
  const Outcome skill = user.kevo({"mcp", "--skill"});
  CHECK(skill.out.starts_with("---\nname: kevo\ndescription: "));
  CHECK(skill.out.size() - skill.out.find("\n---\n") < 2000);  // Claude Code cuts them at 2 KB

  const Outcome missing = user.kevo({"mcp", "./nowhere", "--json"});
  CHECK(missing.status == 1);
  CHECK(missing.out.empty());
  CHECK_THAT(missing.err, Catch::Contains("nowhere/problem.toml"));
}

}  // namespace
}  // namespace kevo::test
