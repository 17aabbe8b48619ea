// One test case for each problem folder, so that they can run side by side.
#include <catch2/catch.hpp>

#include "tests/corpus/judging.hpp"

namespace kevo::test {
namespace {

/// Catch's own macros cannot make test cases from a folder's contents.
class FolderTest : public Catch::ITestInvoker {
 public:
  explicit FolderTest(std::string name) : name_(std::move(name)) {}
  void invoke() const override { judge_kernels_of(name_); }

 private:
  std::string name_;
};

[[maybe_unused]] const bool registered = [] {
  for (const std::string& name : corpus_problem_names()) {
    const char* tags = name.starts_with("cuda_") ? "[corpus][gpu]" : "[corpus][cpu]";
    const Catch::AutoReg test(new FolderTest(name), CATCH_INTERNAL_LINEINFO, {},
                              {"corpus " + name, tags});
  }
  return true;
}();

}  // namespace
}  // namespace kevo::test
