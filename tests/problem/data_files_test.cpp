#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/types/given_data.hpp"
#include "evo/types/safetensors.hpp"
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
  CHECK(from_base64(problem.data.at("data/x.npy")) == grid());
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

std::string checkpoint(const std::string& offsets = "[2,5]") {
  return safetensors_file<char>(
      R"({"__metadata__":{"format":"pt"},"x":{"dtype":"I8","shape":[2],"data_offsets":[0,2]},)"
      R"("a.b":{"dtype":"I8","shape":[3],"data_offsets":)" +
          offsets + "}}  ",
      {1, 2, 3, 4, 5});
}

Problem with_cases(const std::string& of_two, const std::string& of_three) {
  return parse_problem({{"problem.toml",
                         "name = 'p'\ndims = { N = { max = 3 } }\n"
                         "inputs = [{ name = 'x', type = 'i8', shape = ['N'], inout = true }]\n"
                         "[[cases]]\ndims = { N = 2 }\n" +
                             of_two + "\n[[cases]]\n" + of_three},
                        {"reference.cu", "//"},
                        {"m.safetensors", to_base64(checkpoint())}},
                       "p");
}

}  // namespace
TEST_CASE("a safetensors file gives each case its tensors, by name or by key") {
  const Problem problem =
      with_cases("files = 'm.safetensors'", "files = { x = './m.safetensors:a.b' }");
  DataReader reader(problem);
  const auto values_in = [&](std::size_t c) {
    return reader.read(problem.inputs[0], source_of(problem.inputs[0], problem.cases[c])).elements;
  };
  CHECK(values_in(0) == "\1\2");
  CHECK(values_in(1) == "\3\4\5");
  CHECK(data_files(problem).size() == 1);
  CHECK(with_cases("files = 'm.safetensors'", "").version != problem.version);
}

TEST_CASE("a case's files that do not fit are refused with the cause") {
  const auto [files, words] = GENERATE(table<std::string, std::string>({
      {"'m.safetensors'", "its shape is [2], and that of x is [3]"},
      {"{ x = 'm.safetensors:b' }",
       "no tensor 'b'; write \"m.safetensors:KEY\" with one of: a.b, x"},
      {"{ y = 'm.safetensors' }", "'y'"},
      {"{ x = 'm.pt' }", "not a .npy or .safetensors file"},
      {"'x.npy'", "or a table"},
  }));
  CHECK_THROWS_WITH(with_cases("", "files = " + files), Contains(words));
}

TEST_CASE("a damaged safetensors file is refused") {
  const std::string whole = checkpoint();
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CHECK_THROWS_WITH(read_safetensors(whole.substr(0, length), "a.b"), Contains("not a whole"));
  }
  for (const char* offsets : {"[5,2]", "[2,4]", "[2,9]", "[-1,2]", "\"2\""}) {
    CHECK_THROWS_WITH(read_safetensors(checkpoint(offsets), "a.b"), Contains("not a whole"));
  }
}

TEST_CASE("a data file too large to carry is read where it lies, and watched for changes") {
  const ScratchFolder scratch;
  const std::filesystem::path path = scratch.path() / "x.npy";
  const auto save = [&](char value) {
    write_file(path, npy_file("|i1", "(34000000,)", std::vector<char>(34'000'000, value)));
  };
  save(1);
  write_files(scratch.path(), {{"reference.cu", "//"},
                               {"problem.toml",
                                "name = 'p'\ninputs = [{ name = 'x', type = 'i8', shape = "
                                "[34000000], inout = true, file = 'x.npy' }]"}});
  const Problem problem = parse_problem(read_problem_folder(scratch.path()), "p");
  CHECK(problem.data.at("x.npy").size() < 4096);
  CHECK(DataReader(problem).read(problem.inputs[0], "x.npy").elements.back() == 1);
  CHECK_NOTHROW(DataReader(problem).check_unchanged());

  save(2);
  CHECK_THROWS_WITH(DataReader(problem).check_unchanged(), Contains("x.npy has changed"));
  CHECK(parse_problem(read_problem_folder(scratch.path()), "p").version != problem.version);
  std::filesystem::remove(path);
  CHECK_THROWS_WITH(DataReader(problem).check_unchanged(), Contains("put it back"));
}

TEST_CASE("data that was stored by its input's name is found") {
  Problem problem = with_data(grid());
  const Files by_file = problem.data;
  problem.data = {{"x", to_base64(grid())}};
  CHECK(data_files(problem) == by_file);
  CHECK(DataReader(problem).read(problem.inputs[0], "data/x.npy").shape.size() == 2);
}

}  // namespace kevo::test
