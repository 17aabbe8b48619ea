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
  constexpr int skip_status = 77;  // CTest's SKIP_RETURN_CODE
  if (Catch::Session().run(argc, argv) != 0) return 1;
  return skipped ? skip_status : 0;
}
