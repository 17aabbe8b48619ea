// What an export says of itself.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/export/project.hpp"
#include "tests/export/scaled.hpp"
#include "tests/judge/problems.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

nlohmann::json manifest_of(const Files& files) {
  return nlohmann::json::parse(files.at("manifest.json"));
}

TEST_CASE("a champion always exports as the same bytes, with its knobs and its story") {
  const Problem problem = doubling(Target::cpu);
  Champion champion = champion_of("// knob STEP: 1, 8\n" + problem.reference(), "znver3");
  champion.kernel.candidate.knobs = {{"STEP", 8}};
  const Files files = export_files(problem, champion);
  CHECK(files == export_files(doubling(Target::cpu), champion));
  CHECK_THAT(files.at("doubling.cpp"), Contains("constexpr int STEP = 8;"));

  const auto manifest = manifest_of(files);
  CHECK(manifest.at("problem_version") == problem.version);
  CHECK(manifest.at("baseline") == "cuBLAS");
  CHECK(manifest.at("speedup").at("low") == 1.4);
  CHECK(manifest.at("ideas").at(0).at("text") == "Unroll the loop.");
  CHECK_THAT(manifest.at("notice"), Contains("model-written"));
}

TEST_CASE("a model's words reach only the manifest") {
  Champion champion = scaled_by(Target::cuda, 10);
  champion.ideas[0].text = "*/ \"\"\" MISCHIEF \\\n#error @name@";
  champion.kernel.model = "*/ MISCHIEF";
  const Files files = export_files(scaled(Target::cuda), champion, {.torch = true});
  for (const auto& [name, text] : files)
    CHECK(contains(text, "MISCHIEF") == (name == "manifest.json"));
  CHECK(manifest_of(files)["ideas"][0]["text"] == champion.ideas[0].text);
  CHECK_THAT(manifest_of(files)["notice"],
             Contains("launcher") && Contains("model-written host code"));
}

TEST_CASE("the header and the manifest tell of strides, cases, a fallback and a weak truth") {
  Problem problem = scaled(Target::cpu);
  const Champion champion = scaled_by(Target::cpu, 10);
  const ExportExtras extras = scaled_extras(Target::cpu);
  const Files files = export_files(problem, champion, extras);
  CHECK_THAT(files.at("scaled.h"),
             Contains("strides in elements [2 * COLS, 1], aligned to 8 bytes") &&
                 Contains("FALLBACK") && Contains("plain reference"));
  const auto manifest = manifest_of(files);
  CHECK(manifest["cases"][0]["kernel"] == extras.case_champions[0]->kernel.id);
  CHECK(manifest["cases"][1]["kernel"] == champion.kernel.id);
  CHECK_THAT(manifest["fallback"]["notice"], Contains("not judged there"));
  CHECK(manifest["truth"] == "reference.cpp, in fp64");

  problem.files = {{"baseline.cpp", ""}};
  const Files plain = export_files(problem, champion);
  CHECK_THAT(plain.at("scaled.h"), !Contains("FALLBACK"));
  CHECK_THAT(manifest_of(plain)["truth"], Contains("Only the baseline"));
}

TEST_CASE("cases that no call can tell apart keep the champion") {
  Problem problem = scaled(Target::cpu);
  Champion champion = scaled_by(Target::cpu, 10);
  champion.confirmation.time_ms.value = 5;
  champion.confirmation.cases = {{.time_ms = {4}}, {.time_ms = {6}}};
  ExportExtras extras = scaled_extras(Target::cpu);
  extras.case_champions[0]->confirmation.cases = {{.time_ms = {2}}, {.time_ms = {9}}};
  CHECK(export_files(problem, champion, extras).contains("scaled.case1.cpp"));
  CHECK(expected_export_ms(problem, champion, extras) == Approx(4));

  problem.cases[1].dims = problem.cases[0].dims;
  CHECK_FALSE(export_files(problem, champion, extras).contains("scaled.case1.cpp"));
  CHECK(expected_export_ms(problem, champion, extras) == Approx(5));
}

TEST_CASE("only a CPU kernel that is known to have no globals goes without a lock") {
  const Problem problem = doubling(Target::cpu);
  Champion champion = champion_of(problem.reference(), "znver3");
  CHECK_THAT(export_files(problem, champion).at("doubling.h"), Contains("one at a time"));
  champion.confirmation.judgement.measurement = {.resources = {.reentrant = true}};
  const Files files = export_files(problem, champion);
  CHECK_THAT(files.at("doubling.h"), !Contains("one at a time"));
  CHECK_THAT(files.at("doubling.cpp"), !Contains("mutex"));
}

TEST_CASE("a kernel that needs its own architecture is not portable") {
  CHECK(why_not_portable(scaled_by(Target::cuda, 10)).empty());
  CHECK_THAT(why_not_portable(champion_of("asm(\"wgmma.fence\");", "sm_90a")), Contains("wgmma"));
  Champion roomy = scaled_by(Target::cuda, 10);
  roomy.confirmation.judgement.measurement = {.resources = {.shared_bytes = 200'000}};
  CHECK_THAT(why_not_portable(roomy), Contains("shared memory"));
}

TEST_CASE("an export covers only the dims that keep their relations") {
  const Problem problem = doubling(Target::cpu, R"({ max = 9 }
M = { min = "N + 1", max = 20 })");
  const Files files = export_files(problem, champion_of(problem.reference(), "znver3"));
  CHECK_THAT(files.at("doubling.h"), Contains("at least N + 1"));
  CHECK(std::ranges::any_of(files, [](const auto& file) {
    return contains(file.second, "a.M >= (int64_t{a.N} + 1LL)");
  }));
}

}  // namespace
}  // namespace kevo::test
