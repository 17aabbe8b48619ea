// The fuzz targets on seeded mutations of the corpus, for any compiler.
#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "evo/vocabulary/files.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/harness.hpp"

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

void run(const std::string& name, void (*target)(std::string_view), int rounds) {
  const std::vector<std::string> corpus = corpus_of(name);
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
  run("reply", fuzz_reply, 5000);
}

TEST_CASE("the edit parser survives mutated edits") {
  run("edit", fuzz_edit, 5000);
}

TEST_CASE("the stream parser survives mutated responses") {
  run("stream", fuzz_stream, 2000);
}

}  // namespace
}  // namespace kevo::test
