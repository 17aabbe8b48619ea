#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

#include "tests/support/harness.hpp"

namespace {
bool skipped = false;
}  // namespace

void kevo::test::mark_skipped(std::string_view why) {
  std::cout << "skipped: " << why << '\n';
  skipped = true;
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  constexpr int skip_status = 4;   // CTest's SKIP_RETURN_CODE, which Catch2 3 sets to this
  // The tests share their compiled problems with each other, and not with the user's kevo.
  setenv("KEVO_COMPILE_CACHE", (kevo::test::bin_dir() / "../tests/compile-cache").c_str(), 1);
  if (Catch::Session().run(argc, argv) != 0) return 1;
  return skipped ? skip_status : 0;
}
