#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE_METHOD(Home, "a new CPU problem can be added as it is") {
  const std::string folder = scratch.path() / "my dir/my_op";
  CHECK(json({"new", folder, "--target", "cpu"}).at("problem") == "my_op");
  CHECK(json({"add", folder}).at(0).at("problem") == "my_op");
}

TEST_CASE_METHOD(Home, "a new problem that wraps a kernel has it as truth and baseline") {
  const std::string folder = scratch.path() / "wrapped";
  json({"new", folder, "--target", "cpu", "--baseline"});
  CHECK_FALSE(fs::exists(folder + "/reference.cpp"));
  CHECK_THAT(json({"add", folder}).at(0).at("baseline").get<std::string>(), Contains("my kernel"));

  const std::string no_weight = R"(#include <cmath>
void run(Args a) {
  for (int row = 0; row < ROWS; ++row) {
    double squares = 0;
    for (int i = row * COLS; i < (row + 1) * COLS; ++i) squares += a.x[i] * a.x[i];
    const float scale = 1 / std::sqrt(squares / COLS + a.epsilon);
    for (int i = row * COLS; i < (row + 1) * COLS; ++i) a.y[i] = a.x[i] * scale;
  }
}
)";
  const Outcome wrong = kevo({"check", folder, file("wrong.cpp", no_weight), "--json"});
  CHECK(Json::parse(wrong.out).at("verdict") == "wrong");
}

TEST_CASE_METHOD(Home, "new problems are for CUDA unless told otherwise") {
  const bool wraps = GENERATE(false, true);
  const std::string folder = scratch.path() / "fused-op/";
  json(wraps ? Words{"new", folder, "--baseline"} : Words{"new", folder});
  const Problem written = parse_problem(read_problem_folder(folder), folder);
  CHECK(written.name == "fused-op");
  CHECK(written.target == Target::cuda);
  CHECK(written.has_reference() == !wraps);
}

TEST_CASE_METHOD(Home, "new warns of a name that a built-in problem has") {
  CHECK_THAT(kevo({"new", scratch.path() / "softmax"}).err, Contains("hides the built-in"));
  CHECK(kevo({"new", scratch.path() / "my_softmax"}).err.empty());
}

TEST_CASE_METHOD(Home, "new refuses a folder in use, a bad name and a bad target") {
  const std::string before = read_file(problem + "/problem.toml");
  const Outcome taken = kevo({"new", problem});
  CHECK(taken.status == 1);
  CHECK_THAT(taken.err, Contains("exists already"));
  CHECK(read_file(problem + "/problem.toml") == before);

  for (const char* name : {"2fast", "class", "it's"}) {
    CHECK_THAT(kevo({"new", scratch.path() / name}).err, Contains("cannot name a problem"));
    CHECK_FALSE(fs::exists(scratch.path() / name));
  }
  CHECK(kevo({"new", scratch.path() / "fine", "--target", "gpu"}).status == 2);
}

}  // namespace
}  // namespace kevo::test
