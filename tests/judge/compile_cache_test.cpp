#include "gpu/compiler/compile_cache.hpp"

#include <catch2/catch.hpp>
#include <cstdlib>

#include "tests/judge/compiling.hpp"
#include "tests/judge/problems.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

struct EmptyCache {
  EmptyCache() { setenv("KEVO_COMPILE_CACHE", folder.c_str(), 1); }
  ~EmptyCache() { setenv("KEVO_COMPILE_CACHE", shared.c_str(), 1); }

  std::vector<std::string> entries_with(std::string_view text) const {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (contains(read_file(entry.path()), text)) paths.push_back(entry.path());
    }
    return paths;
  }

  std::string shared = std::getenv("KEVO_COMPILE_CACHE");
  ScratchFolder scratch;
  std::filesystem::path folder = scratch.path() / "cache";
};

TEST_CASE_METHOD(EmptyCache,
                 "another compiler process reuses a build, and only of the same order") {
  const Problem problem = doubling(Target::cpu);
  const auto image_of = [&](const std::string& source) {
    return must_compile(problem, gpu::Product::kernel, {source}).binary.image;
  };
  const std::string source =
      "#include <fenv.h>\n[[gnu::used]] const char mark[] = \"mark-one\";\n" + problem.reference();
  CHECK(contains(image_of(source), "mark-one"));
  const std::vector<std::string> entries = entries_with("mark-one");
  REQUIRE(entries.size() == 1);
  CHECK(entries_with("/usr/include/fenv.h") == entries);

  write_file(entries[0], replace_all(read_file(entries[0]), "mark-one", "mark-two"));
  CHECK(contains(image_of(source), "mark-two"));
  CHECK(contains(image_of(source + '\n'), "mark-one"));
}

TEST_CASE_METHOD(EmptyCache, "a cached build ends with a header that it read") {
  const std::string header = scratch.path() / "mine.h";
  write_file(header, "1");
  gpu::CompileCache().store("name", "binary\n", {header});
  CHECK(gpu::CompileCache().load("name") == "binary\n");
  write_file(header, "22");
  CHECK_FALSE(gpu::CompileCache().load("name").has_value());
}

TEST_CASE_METHOD(EmptyCache, "a full cache drops what was used longest ago, and no other file") {
  gpu::CompileCache cache;
  write_file(folder / "notes.txt", "mine");
  std::filesystem::resize_file(folder / "notes.txt", 300U << 20U);
  int hours_ago = 3;
  for (const char* name : {"used again", "unused"}) {
    cache.write(name, "");
    const std::filesystem::path file = cache.find(name);
    std::filesystem::resize_file(file, 200U << 20U);
    last_write_time(file, last_write_time(file) - std::chrono::hours(hours_ago--));
  }
  cache.find("used again");
  gpu::CompileCache().write("new", "");
  CHECK(cache.find("unused").empty());
  CHECK_FALSE(cache.find("used again").empty());
  CHECK(exists(folder / "notes.txt"));
}

TEST_CASE_METHOD(EmptyCache, "kernels compile where the cache cannot be written") {
  write_file(folder, "a file in its place");
  const Problem problem = doubling(Target::cpu);
  must_compile(problem, gpu::Product::kernel, {problem.reference()});
}

}  // namespace
}  // namespace kevo::test
