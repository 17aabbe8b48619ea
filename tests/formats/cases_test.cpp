#include <catch2/catch.hpp>
#include <set>

#include "evo/problem/parse_problem.hpp"
#include "gpu/contract/export_code.hpp"
#include "gpu/judge/input_sets.hpp"
#include "gpu/judge/shapes.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* two_cases =
    "cases = [{ dims = { N = 37 }, timed = false }, { dims = { N = 64 } }]\n";

Problem copying(const std::string& settings, const std::string& shape = R"(["N"])") {
  return parse_problem({{"problem.toml", "name = 'copying'\ntarget = 'cpu'\n" + settings +
                                             "dims = { N = { max = 4096 } }\n"
                                             "inputs = [{ name = 'x', type = 'f32', shape = " +
                                             shape + ", inout = true }]\n"},
                        {"reference.cpp", "void run(Args a) {}"}},
                       "test");
}

std::set<std::int64_t> sizes_in(const std::vector<gpu::InputSet>& sets) {
  std::set<std::int64_t> sizes;
  for (const gpu::InputSet& set : sets) sizes.insert(set.values.dims.at("N"));
  return sizes;
}

TEST_CASE("an untimed case is verified in every family, and is never timed") {
  const Problem problem = copying(two_cases);
  CHECK(sizes_in(gpu::timed_sets(problem, 1)) == std::set<std::int64_t>{64});
  CHECK(sizes_in(gpu::screening_sets(problem, {}, 1)).contains(37));
  std::set<std::string> families;
  for (const gpu::InputSet& set : gpu::confirmation_sets(problem, 1)) {
    if (set.values.dims.at("N") == 37) families.insert(set.name);
  }
  for (const gpu::InputSet& set : gpu::family_sets(problem, problem.untimed_cases.at(0), 1)) {
    CHECK(families.contains(set.name));
  }
  CHECK(gpu::sanitized_cases(problem).at(0).dims.at("N") == 37);
  CHECK(problem.version != copying("cases = [{ dims = { N = 64 } }]\n").version);
  CHECK_THROWS_WITH(copying("cases = [{ timed = false }]\n"), Contains("no case is timed"));
}

TEST_CASE("with only_cases, the judge and the export take no other size") {
  const std::string only = std::string("only_cases = true\n") + two_cases;
  const Problem problem = copying(only);
  const std::set<std::int64_t> listed{37, 64};
  CHECK(sizes_in(gpu::screening_sets(problem, {}, 1)) == listed);
  CHECK(sizes_in(gpu::confirmation_sets(problem, 1)) == listed);
  CHECK(sizes_in(gpu::confirmation_sets(copying(two_cases), 1)).contains(4096));
  CHECK(problem.version != copying(two_cases).version);

  const Files files = export_code(problem, {.champion = {problem.reference()}});
  CHECK_THAT(files.at("copying.dispatch.cpp"),
             Contains("(a.N == 64) ||") && Contains("(a.N == 37);"));

  // A shape need be valid only in the cases.
  CHECK(copying(only, R"(["N - 36"])").only_cases);
  CHECK_THROWS(copying(two_cases, R"(["N - 36"])"));
}

}  // namespace
}  // namespace kevo::test
