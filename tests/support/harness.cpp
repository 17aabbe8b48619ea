#include "tests/support/harness.hpp"

namespace kevo::test {

std::filesystem::path source_dir() {
  return KEVO_SOURCE_DIR;
}

std::filesystem::path bin_dir() {
  return KEVO_BIN_DIR;
}

}  // namespace kevo::test
