#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  kevo::test::fuzz_arguments({bytes, size});
  return 0;
}
