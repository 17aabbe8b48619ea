#include "evo/problem/problem_version.hpp"

#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

TEST_CASE("a version covers the headers that the baseline reads from outside its folder") {
  const ScratchFolder outside;
  write_files(outside.path(), {{"first.h", "#include \"deep/second.h\"\n"},
                               {"deep/second.h", "// two\n"},
                               {"unused.h", "// none\n"}});
  const std::string setting = GENERATE("includes = ['DIR']", "flags = ['-IDIR']");
  const Files files{{"problem.toml", R"(name = "copy"
target = "cpu"
inputs = [{ name = "x", type = "f32", shape = ["4"] }]
outputs = [{ name = "y", type = "f32", shape = ["4"] }]
[baseline]
)" + replace_all(setting, "DIR", outside.path().string())},
                    {"baseline.cpp", "#include <first.h>\nvoid run(Args a) {}\n"}};
  const Problem before = parse_problem(files, "copy");
  CHECK(reads_outside_files(before));

  write_file(outside.path() / "unused.h", "// edited\n");
  CHECK(parse_problem(files, "copy").version == before.version);
  write_file(outside.path() / "deep/second.h", "// edited\n");
  CHECK(parse_problem(files, "copy").version != before.version);
}

}  // namespace
}  // namespace kevo
