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
  const auto service = start_service();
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

  // A limit on the size of files stands in for a full disk.
  const fs::path cramped = scratch.path() / "cramped";
  const Outcome cut_short =
      Process({"KEVO_HOME=" + home.string(), "sh", "-c", R"(trap '' XFSZ; ulimit -f 4; exec "$@")",
               "sh", programs / "kevo", "export", "twice", "-o", cramped})
          .wait();
  CHECK_THAT(cut_short.err, Contains("cannot write " + cramped.string()));
  CHECK(kevo({"export", "twice", "-o", cramped}).status == 0);

  const std::string no_receipt = file("other/.kevo-export.json", "mine");
  CHECK_THAT(kevo({"export", "twice", "-o", scratch.path() / "other"}).err, Contains(no_receipt));
  CHECK(read_file(no_receipt) == "mine");

  const std::string in_the_way = file("blocked/kevo", "mine");
  CHECK_THAT(kevo({"export", "twice", "-o", scratch.path() / "blocked"}).err, Contains(in_the_way));
  CHECK_FALSE(fs::exists(scratch.path() / "blocked/CMakeLists.txt"));
}

}  // namespace
}  // namespace kevo::test
