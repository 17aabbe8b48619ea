#include "evo/problem/problem_folder.hpp"

#include <catch2/catch.hpp>

#include "evo/problem/problem_files.hpp"
#include "util/files.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

TEST_CASE("a problem folder is read as plain text, without its junk") {
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "mon problème";
  write_files(folder, {{"problem.toml", "\xEF\xBB\xBFone\r\ntwo\rthree\n"},
                       {"seeds/a b.cu", "seed"},
                       {"seeds/a b.cu~", "backup"},
                       {".git/config", "hidden"},
                       {"build/out.txt", "built"},
                       {"debug/CMakeCache.txt", "built"},
                       {"data.bin", std::string(2'000'000, '\0')}});
  const Files expected{{"problem.toml", "one\ntwo\nthree\n"}, {"seeds/a b.cu", "seed"}};
  CHECK(read_problem_folder(folder) == expected);
  CHECK(read_problem_folder(folder / "") == expected);
  CHECK(read_problem_folder(folder / "problem.toml") == expected);
}

TEST_CASE("a folder that cannot be a problem is refused") {
  const ScratchFolder scratch;
  const fs::path& folder = scratch.path();
  CHECK_THROWS_WITH(read_problem_folder(folder / "absent"), Contains("absent is not a folder"));
  CHECK_THROWS_WITH(read_problem_folder(folder), Contains("problem.toml is missing"));
  write_file(folder / "problem.toml", "");

  SECTION("UTF-16") {
    write_file(folder / "reference.cu", std::string("\xFF\xFE/\0/\0", 6));
    CHECK_THROWS_WITH(read_problem_folder(folder), Contains("save it as UTF-8"));
  }
  SECTION("a large file") {
    write_file(folder / "data.csv", std::string(FolderSize::max_file_bytes + 1, '1'));
    CHECK_THROWS_WITH(read_problem_folder(folder), Contains("data.csv is over the limit"));
  }
  SECTION("many files") {
    for (int i = 0; i < FolderSize::max_files; ++i) write_file(folder / std::to_string(i), "x");
    CHECK_THROWS_WITH(read_problem_folder(folder), Contains("a folder of its own"));
  }
  SECTION("a loop of links") {
    fs::create_directory_symlink(folder, folder / "again");
    CHECK_THROWS_WITH(read_problem_folder(folder), Contains("folders deep"));
  }
  SECTION("a broken link") {
    fs::create_symlink(folder / "gone", folder / "baseline.cu");
    CHECK_THROWS_WITH(read_problem_folder(folder), Contains("broken link"));
  }
}

}  // namespace
}  // namespace kevo
