#include <catch2/catch.hpp>
#include <csignal>

#include "evo/types/json.hpp"
#include "store/integrity.hpp"
#include "store/keys.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

constexpr int added_kernels = 3000;

/// The fixture of format 2, with enough rejected variants that its migration takes several batches.
void write_large_format_2(const std::filesystem::path& folder) {
  std::filesystem::copy(source_dir() / "tests/store/fixtures/format-2", folder);
  Database database(folder, {});
  const auto read = [&](const std::string& key) { return Json::parse(database.get(key).value()); };
  const Id context = read(keys::problem("twice")).at("context");
  auto stored = read(keys::kernel("04d6c8ba9eef8710")).get<Kernel>();
  const std::string source = database.get(keys::text(stored.candidate.source)).value();
  auto sequence = read(keys::sequence).get<std::uint64_t>();
  Json counters = read(keys::counters("twice"));

  Database::Writes writes;
  stored.parents.clear();
  for (int i = 0; i < added_kernels; ++i) {
    stored.candidate.knobs = {{"STEP", 100 + i}};
    stored.id = kernel_id("twice", {source, stored.candidate.knobs});
    writes[keys::kernel(stored.id)] = to_text(stored);
    writes[keys::newest("twice", keys::falling(++sequence))] = stored.id;
    writes["judgement/" + context + '/' + stored.id] = R"({"verdict": "crash"})";
  }
  counters["kernels"] = counters["kernels"].get<int>() + added_kernels;
  writes[keys::counters("twice")] = to_text(counters);
  writes[keys::sequence] = std::to_string(sequence);
  database.write(writes);
  database.compact();
}

std::map<std::string, std::string> content_of(const Archive& archive) {
  std::map<std::string, std::string> all;
  archive.database().scan("", "",
                          [&](auto key, auto value) { return all.emplace(key, value).second; });
  return all;
}

bool has_written_a_batch(const std::filesystem::path& folder) {
  std::error_code gone;
  return std::ranges::any_of(std::filesystem::directory_iterator(folder), [&](const auto& file) {
    return file.path().extension() == ".log" && file.file_size(gone) > 1'000'000 && !gone;
  });
}

TEST_CASE_METHOD(Home, "a migration that is killed halfway ends as one that is not") {
  const std::filesystem::path original = scratch.path() / "original";
  const std::filesystem::path folder = home / "archive";
  write_large_format_2(original);
  create_directories(home);

  // On a busy machine the kill can come too late.
  Id done_up_to;
  for (int attempt = 0; attempt < 20 && done_up_to.empty(); ++attempt) {
    remove_all(folder);
    copy(original, folder);
    const auto kevod = start("kevod");
    while (kevod->running() && !has_written_a_batch(folder)) continue;
    kevod->signal(SIGKILL);
    kevod->wait();
    done_up_to = Database(folder, {}).get(keys::migration).value_or("");
  }
  REQUIRE_FALSE(done_up_to.empty());

  const Archive resumed(folder);
  CHECK_THAT(check_integrity(resumed).faults, Catch::Equals(std::vector<std::string>{}));
  CHECK(resumed.counters(resumed.problems().at(0)).verdicts.at("crash") == added_kernels);
  const bool is_same = content_of(resumed) == content_of(Archive(original));
  CHECK(is_same);
}

}  // namespace
}  // namespace kevo::test
