#include "store/integrity.hpp"

#include <catch2/catch.hpp>
#include <set>

#include "store/keys.hpp"
#include "tests/store/night.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

struct Searched : Stock {
  Searched() { search(); }

  Files entries() const {
    Files all;
    for (auto& [key, value] : archive.database().range("", SIZE_MAX)) all[key] = value;
    return all;
  }
};

TEST_CASE_METHOD(Searched, "a sound archive passes its check") {
  const IntegrityReport found = check_integrity(archive);
  CHECK(found.faults.empty());
  CHECK(found.clean());
  CHECK(found.kernels == 4);
  CHECK(found.replies == 2);
}

TEST_CASE_METHOD(Searched, "the loss of any index entry is found and repaired") {
  for (const auto& [key, value] : entries()) {
    if (!key.starts_with("index/")) continue;
    CAPTURE(key);
    archive.database().write({{key, std::nullopt}}, Database::Sync::later);
    const IntegrityReport found = check_integrity(archive);
    CHECK(found.damage == 0);
    CHECK(apply_repairs(archive, found.repairs) == 1);
    if (!key.starts_with("index/newest/")) CHECK(archive.database().get(key) == value);
  }
  CHECK(check_integrity(archive).clean());
  CHECK(archive.newest_kernels("p", 10).ids.size() == 4);
}

TEST_CASE_METHOD(Searched, "stale entries and wrong counts are found and repaired") {
  const Files before = entries();
  archive.database().write({{keys::fastest("p", record.context, "0/" + failed.id), failed.id},
                            {keys::newest("p", "1"), "gone"},
                            {keys::counters("p"), R"({"kernels": 9, "code_replies": 1})"}});
  CHECK(apply_repairs(archive, check_integrity(archive).repairs) == 3);
  CHECK(entries() == before);
}

TEST_CASE_METHOD(Searched, "a repair leaves alone what has changed since the check") {
  archive.database().write({{keys::counters("p"), "{}"}});
  const IntegrityReport found = check_integrity(archive);
  add_kernel({}, "later", 1);
  CHECK(apply_repairs(archive, found.repairs) == 0);
}

TEST_CASE_METHOD(Searched, "the loss of any record that another needs is damage") {
  for (const auto& [key, value] : entries()) {
    const std::string kind = key.substr(0, key.find('/'));
    if (!std::set<std::string>{"kernel", "text", "idea", "prompt", "version", "context", "evidence"}
             .contains(kind) ||
        key.starts_with("evidence/screening/")) {
      continue;
    }
    CAPTURE(key);
    archive.database().write({{key, std::nullopt}}, Database::Sync::later);
    CHECK(check_integrity(archive).damage > 0);
    archive.database().write({{key, value}}, Database::Sync::later);
  }
}

TEST_CASE_METHOD(Searched, "a changed source or an unreadable record is damage") {
  archive.database().write(
      {{keys::text(id_of({"plain\n"})), "other\n"}, {keys::idea(idea.id), "{"}});
  const IntegrityReport found = check_integrity(archive);
  CHECK(found.damage == 3);
  CHECK_THAT(found.faults.at(0), Contains("hash"));
}

TEST_CASE_METHOD(Searched, "a flipped bit in a table is damage") {
  archive.database().compact();
  for (const auto& entry : std::filesystem::directory_iterator(scratch.path() / "archive")) {
    if (entry.path().extension() != ".sst") continue;
    std::string bytes = read_file(entry.path());
    bytes[100] ^= 1;
    write_file(entry.path(), bytes);
  }
  const IntegrityReport found = check_integrity(archive);
  CHECK(found.damage > 0);
  CHECK_THAT(found.faults.at(0), Contains("checksum"));
}

}  // namespace
}  // namespace kevo::test
