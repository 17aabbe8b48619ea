// One test case for each problem folder, so that they can run side by side.
#include <catch2/catch.hpp>

#include "tests/corpus/judging.hpp"

namespace kevo::test {
namespace {

constexpr std::string_view title_prefix = "corpus ";

void judge_named_folder() {
  judge_kernels_of(Catch::getResultCapture().getCurrentTestName().substr(title_prefix.size()));
}

[[maybe_unused]] const bool registered = [] {
  for (const std::string& name : corpus_problem_names()) {
    const char* tags = name.starts_with("cuda_") ? "[corpus][gpu]" : "[corpus][cpu]";
    REGISTER_TEST_CASE(judge_named_folder, std::string(title_prefix) + name, tags);
  }
  return true;
}();

}  // namespace
}  // namespace kevo::test
