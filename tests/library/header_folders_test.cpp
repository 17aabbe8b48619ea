// The header libraries that a problem names.
#include "evo/problem/header_folders.hpp"

#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/used_files.hpp"
#include "evo/types/headers.hpp"
#include "tests/export/project.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"

namespace kevo::test {
namespace {

constexpr const char* doubles_with_headers = R"(#define FACTOR 2
#include <lib/scale.h>
#include "mine.h"
void run(Args a) { for (int i = 0; i < N; ++i) a.y[i] = same(scale(a.x[i])); })";

struct Folders {
  Folders() {
    write_files(outside.path(),
                {{"lib/scale.h", "#pragma once\n#include \"../detail/times.inl\"\n"},
                 {"detail/times.inl", "inline float scale(float x) { return FACTOR * x; }\n"},
                 {"lib/unused.h", "#error\n"},
                 {"notes.txt", "#error private\n"}});
    files["own/mine.h"] = "#pragma once\ninline float same(float x) { return x; }\n";
  }

  Problem problem(const std::string& inside = "own", const std::string& notes = "") const {
    Files all = files;
    all["problem.toml"] += "\n[[headers]]\nfolder = '" + inside + "'\n[[headers]]\nfolder = '" +
                           outside.path().string() + "'\nnotes = '" + notes + "'\n";
    return parse_problem(all, "test");
  }

  ScratchFolder outside;
  Files files = doubling(Target::cpu).files;
};

TEST_CASE_METHOD(Folders, "a problem's version follows its headers, and nothing beside them") {
  const Id version = problem().version;
  CHECK(version != doubling(Target::cpu).version);
  write_files(outside.path(), {{"notes.txt", "new"}, {".git/HEAD", "new"}});
  for (const char* spelling : {"own/", "./own", "own/../own"}) {
    CHECK(problem(spelling, "New notes").version == version);
  }
  write_file(outside.path() / "detail/times.inl", "");
  const Id edited = problem().version;
  CHECK(edited != version);
  files["own/mine.h"] += "\n";
  CHECK(problem().version != edited);
  CHECK(used_files(problem()).contains("own/mine.h"));
  CHECK(problem(".").header_folders.at(0).hashes.contains("own/mine.h"));
}

TEST_CASE_METHOD(Folders, "a folder with no headers is refused, with its line") {
  const std::string folder = GENERATE("absent", "../own", "ow", "/no/such/folder");
  CHECK_THROWS_WITH(problem(folder), Catch::Contains("problem.toml:") && Catch::Contains(folder));
}

TEST_CASE_METHOD(Folders, "a kernel gets only the headers, as they were when they were hashed") {
  Problem added = problem();
  must_compile(added, gpu::Product::kernel, {doubles_with_headers});
  for (const std::string name : {"notes.txt", "reference.cpp", "kevo/sm80.cuh"}) {
    CHECK_THAT(compile_error(added, "#include <" + name + ">\n"), Catch::Contains("No such file"));
  }

  write_file(outside.path() / "detail/times.inl", "");
  CHECK_THROWS_WITH(included_headers(added, doubles_with_headers),
                    Catch::Contains("times.inl") && Catch::Contains("kevo add doubling"));
  rehash_headers(added);
  CHECK(included_headers(added, doubles_with_headers).at("detail/times.inl").empty());
}

TEST_CASE_METHOD(Folders,
                 "an export carries the headers that it needs, and builds without the rest") {
  const Problem added = problem();
  const Files exported = export_files(added, champion_of(doubles_with_headers, "x86-64"));
  Words carried;
  for (const auto& [name, text] : exported) {
    if (name.starts_with("include/")) carried.push_back(name);
  }
  CHECK(carried == Words{"include/detail/times.inl", "include/lib/scale.h", "include/mine.h"});

  std::filesystem::remove_all(outside.path() / "lib");
  const ScratchFolder folder;
  write_files(folder.path(), exported);
  output_of({KEVO_CMAKE, "-S", folder.path(), "-B", folder.path() / "build", "-G", KEVO_GENERATOR});
  output_of({KEVO_CMAKE, "--build", folder.path() / "build"});
}

TEST_CASE("only what includes the library depends on its version") {
  CHECK(library_version_for("#include <cuda_fp16.h>\n// #include <kevo/sm90.cuh>").empty());
  CHECK(library_version_for("  # include \"kevo/mma.cuh\"\r\n") == library_version());
  CHECK(library_version_for("#define H <kevo/sm80.cuh>\n#include H") == library_version());
  CHECK(library_version().size() == 16);
}

}  // namespace
}  // namespace kevo::test
