#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/types/npy.hpp"
#include "tests/support/npy_file.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

std::string grid(int last = 4) {
  return npy_file<int>("<i4", "(2, 2)", {1, 2, 3, last});
}

Problem with_data(const std::string& bytes, const std::string& name = "data/x.npy") {
  return parse_problem({{"problem.toml",
                         "name = 'p'\n[[inputs]]\nname = 'x'\ntype = 'i32'\nshape = [2, 2]\ninout "
                         "= true\nfile = './data/x.npy'"},
                        {"reference.cu", "//"},
                        {name, to_base64(bytes)}},
                       "p");
}

TEST_CASE("a data file is part of the problem and of its version") {
  const Problem problem = with_data(grid());
  CHECK(from_base64(problem.data.at("x")) == grid());
  CHECK_FALSE(problem.files.contains("data/x.npy"));
  CHECK(with_data(grid(5)).version != problem.version);
}

TEST_CASE("a data file that does not fit its input is refused with the line") {
  const auto [from, to, words] = GENERATE(table<std::string, std::string, std::string>({
      {"(2, 2)", "(4, 1)", "its shape is [4, 1], and that of x is [2, 2]"},
      {"(2, 2)", "(2, 3)", "not a whole .npy file"},
      {"(2, 2)", "(2, x)", "not a whole .npy file"},
      {"NUMPY", "ZIPPY", "not a whole .npy file"},
      {"descr", "other", "not a whole .npy file"},
      {"<i4", ">i4", "its dtype is '>i4'"},
      {"<i4", "<f4", "save it as integers"},
      {"False", "True ", "Fortran order"},
  }));
  CHECK_THROWS_WITH(with_data(replace_all(grid(), from, to)),
                    Contains("problem.toml:7: ") && Contains(words));
}

TEST_CASE("a data file that is missing, cut short or too large is refused") {
  CHECK_THROWS_WITH(with_data(grid(), "other.npy"), Contains("copy it there"));
  for (std::size_t length = 0; length < grid().size(); ++length) {
    CHECK_THROWS_WITH(with_data(grid().substr(0, length)), Contains("not a whole"));
  }
  CHECK_THROWS_WITH(with_data(std::string(33U << 20U, 'x')), Contains("32 MiB"));
}

}  // namespace
}  // namespace kevo::test
