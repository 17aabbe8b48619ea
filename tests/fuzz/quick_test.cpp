// The fuzz targets on seeded mutations of the corpus, for any compiler.
#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "tests/fuzz/targets.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"

namespace kevo::test {
namespace {

std::vector<std::string> corpus_of(const std::string& target) {
  std::vector<std::string> corpus;
  for (const auto& file :
       std::filesystem::directory_iterator(source_dir() / "tests/fuzz/corpus" / target)) {
    corpus.push_back(read_file(file.path()));
  }
  std::ranges::sort(corpus);
  return corpus;
}

/// Overwrites a stretch of `input` with a stretch of `donor` or with any byte.
void mutate(std::string& input, const std::string& donor, std::mt19937& random) {
  const std::size_t at = random() % (input.size() + 1);
  const std::size_t removed = random() % 12;
  const std::size_t from = random() % donor.size();
  const std::string piece = donor.substr(from, random() % 60);
  input.replace(at, removed,
                random() % 4 == 0 ? std::string(1, static_cast<char>(random())) : piece);
}

void run(const std::vector<std::string>& corpus, void (*target)(std::string_view), int rounds) {
  REQUIRE_FALSE(corpus.empty());
  std::mt19937 random(1);
  for (int round = 0; round < rounds; ++round) {
    std::string input = corpus[random() % corpus.size()];
    for (int i = 0; i < round % 6; ++i) mutate(input, corpus[random() % corpus.size()], random);
    INFO("round " << round << ":\n" << input);
    REQUIRE_NOTHROW(target(input));
  }
}

TEST_CASE("the reply parser survives mutated replies") {
  run(corpus_of("reply"), fuzz_reply, 5000);
}

TEST_CASE("the edit parser survives mutated edits") {
  run(corpus_of("edit"), fuzz_edit, 5000);
}

TEST_CASE("the stream parser survives mutated responses") {
  run(corpus_of("stream"), fuzz_stream, 2000);
}

TEST_CASE("the control protocol survives mutated requests") {
  run(corpus_of("control"), fuzz_control, 5000);
}

TEST_CASE("the parsers of agents' calls survive mutated input") {
  run(corpus_of("arguments"), fuzz_arguments, 3000);
  run(corpus_of("calls"), fuzz_calls, 2000);
  run(corpus_of("mcp"), fuzz_mcp, 600);
  run(corpus_of("transcript"), fuzz_transcript, 1000);
}

TEST_CASE("the workers' protocol survives mutated and bottomless messages") {
  run(worker_messages(), fuzz_worker, 2000);
  for (const char opener : {'\x81', '\x9f', '\x7f'}) {
    CHECK_NOTHROW(fuzz_worker(std::string(1'000'000, opener)));
  }
}

}  // namespace
}  // namespace kevo::test
