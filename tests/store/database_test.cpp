#include "store/database.hpp"

#include <catch2/catch.hpp>

#include "util/files.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

Files contents_of(const fs::path& folder) {
  Files files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    files[entry.path().filename()] = read_file(entry.path());
  }
  return files;
}

struct Written {
  ScratchFolder scratch;
  fs::path folder = scratch.path() / "archive";

  Written() {
    Database database(folder, {});
    for (const char* key : {"a/1", "a/2", "a/3", "b/1"}) {
      database.write({{key, std::string(100, key[2])}});
    }
  }

  fs::path log() const {
    for (const auto& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() == ".log" && entry.file_size() > 0) return entry.path();
    }
    return {};
  }
};

TEST_CASE_METHOD(Written, "a clean stop leaves no long log for the next start to replay") {
  const std::string large(3U << 20U, 'x');
  Database(folder, {}).write({{"large", large}});
  CHECK((log().empty() || file_size(log()) < 1024));
  CHECK(Database(folder, {}).get("large") == large);
}

TEST_CASE_METHOD(Written, "a range stays under its prefix and goes on after a key") {
  Database database(folder, {});
  database.write({{"a/2", std::nullopt}});
  const auto all = database.range("a/", 10);
  REQUIRE(all.size() == 2);
  CHECK(all[0].key == "1");
  CHECK(all[1].key == "3");
  CHECK(database.range("a/", 1).size() == 1);
  CHECK(database.range("a/", 10, "1").at(0).key == "3");
  CHECK(database.range("a/", 10, "3").empty());
  CHECK_FALSE(database.get("a/2"));
}

TEST_CASE_METHOD(Written, "an archive of a newer format is refused untouched") {
  write_file(folder / "FORMAT", std::to_string(archive_format + 1));
  const Files before = contents_of(folder);
  CHECK_THROWS_WITH(Database(folder, {}), Contains("Upgrade kevo"));
  CHECK(contents_of(folder) == before);
}

TEST_CASE_METHOD(Written, "an archive that has lost a file is not replaced by an empty one") {
  const std::string name = GENERATE("FORMAT", "CURRENT");
  const std::string content = read_file(folder / name);
  fs::remove(folder / name);
  CHECK_THROWS_WITH(Database(folder, {}), Contains("Restore a copy"));

  write_file(folder / name, content);
  CHECK(Database(folder, {}).range("", 10).size() == 4);
}

TEST_CASE_METHOD(Written, "damage inside the log is reported, not skipped") {
  std::string bytes = read_file(log());
  bytes[bytes.find("2222")] = 'x';
  write_file(log(), bytes);
  CHECK_THROWS_WITH(Database(folder, {}), Contains("Corruption"));
}

TEST_CASE_METHOD(Written, "a write that was cut short loses only itself") {
  const auto lost_bytes = GENERATE(1U, 50U, 120U);
  fs::resize_file(log(), fs::file_size(log()) - lost_bytes);
  fs::remove(folder / "WRITES");  // a crash leaves no count of that write
  const Database database(folder, {});
  CHECK(database.range("a/", 10).size() == 3);
  CHECK_FALSE(database.get("b/1"));
}

TEST_CASE_METHOD(Written, "a log that was emptied or removed is not taken for an empty archive") {
  SECTION("emptied") {
    fs::resize_file(log(), 0);
  }
  SECTION("removed") {
    fs::remove(log());
  }
  CHECK_THROWS_WITH(Database(folder, {}), Contains("latest writes are gone"));
  CHECK_THROWS_WITH(Database(folder, {}), Contains("latest writes are gone"));
}

TEST_CASE_METHOD(Written, "opening only to read does not pile up files") {
  for (int i = 0; i < 50; ++i) CHECK(Database(folder, {}).get("a/1"));
  CHECK(contents_of(folder).size() < 35);
}

TEST_CASE_METHOD(Written, "RocksDB keeps no log of its own beside the data") {
  CHECK_FALSE(fs::exists(folder / "LOG"));
}

}  // namespace
}  // namespace kevo
