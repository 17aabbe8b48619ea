// `kevo export` and its options, through the real programs.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/daemon/driver/home.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE_METHOD(Home, "export takes a format, a fallback and a check") {
  configure("[judge]\ncompile_seconds = 600\n");
  json({"run", problem, "--until-idle"});
  const fs::path out = scratch.path() / "out";
  const auto refusal = [&](const std::string& option, const std::string& value) {
    const Outcome outcome = kevo({"export", "twice", "-o", out, option, value});
    CHECK(outcome.status != 0);
    CHECK_FALSE(fs::exists(out));
    return outcome.err;
  };
  CHECK_THAT(refusal("--format", "bazel"), Contains("--format cannot be"));
  CHECK_THAT(refusal("--fallback", "none"), Contains("--fallback takes `reference`"));
  const std::string unconfirmed =
      json({"submit", "twice", file("k.cpp", twice_kernel(wrong_body))})["id"];
  CHECK_THAT(refusal("--fallback", unconfirmed), Contains("not a confirmed kernel"));

  const Json best = json(
      {"export", "twice", "-o", out, "--format", "torch", "--fallback", "reference", "--check"})[0];
  CHECK(best["check"]["verdict"] == "ok");
  CHECK(best["check"]["time_ms"] > 0);
  CHECK(best["check"]["archive_ms"] == best["time_ms"]);
  CHECK(fs::exists(out / "twice.fallback.cpp"));

  // What the next export lacks goes, unless the user has edited it.
  write_file(out / "pyproject.toml", "edited");
  CHECK_THAT(kevo({"export", "twice", "-o", out}).out, Contains("kevo::twice"));
  CHECK_FALSE(fs::exists(out / "twice.fallback.cpp"));
  CHECK(read_file(out / "pyproject.toml") == "edited");

  const std::string in_the_way = file("blocked/kevo", "mine");
  CHECK_THAT(kevo({"export", "twice", "-o", scratch.path() / "blocked"}).err, Contains(in_the_way));
  CHECK_FALSE(fs::exists(scratch.path() / "blocked/CMakeLists.txt"));
}

}  // namespace
}  // namespace kevo::test
