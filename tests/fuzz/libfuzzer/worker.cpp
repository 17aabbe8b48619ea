#include "tests/fuzz/targets.hpp"

/// The messages are binary and change with the release, so there is no corpus of them on disk.
/// Instead the first byte picks one, the next two a place in it, and the rest overwrite from there.
extern "C" int LLVMFuzzerTestOneInput(const unsigned char* bytes, std::size_t size) {
  static const std::vector<std::string> samples = kevo::test::worker_messages();
  const std::string_view input(reinterpret_cast<const char*>(bytes), size);
  kevo::test::fuzz_worker(input);
  if (size < 3) return 0;
  std::string message = samples[bytes[0] % samples.size()];
  message.replace((bytes[1] * 256U + bytes[2]) % message.size(), size - 3, input.substr(3));
  kevo::test::fuzz_worker(message);
  return 0;
}
