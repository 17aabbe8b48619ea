#include "evo/problem/used_files.hpp"

#include <catch2/catch.hpp>

namespace kevo {
namespace {

TEST_CASE("a problem uses only the files that its own name") {
  const Files used{
      {"problem.toml", "# not prod.env\nflags = ['-include', 'flags.h']"},
      {"flags.h", "#include \"lib/deep.h\""},
      {"lib/deep.h", ""},
      {"baseline.cpp", "#define CONFIG \"config.h\"\n#include CONFIG"},
      {"config.h", ""},
      {"reference.py", "from layers import (\n  norm,\n)\nopen('sizes.json')\ntokens = 1"},
      {"layers/__init__.py", ""},
      {"layers/norm.py", ""},
      {"sizes.json", ""},
      {"seeds/a.cpp", ""}};
  Problem problem{.target = Target::cpu, .files = used};
  for (const char* stray : {"prod.env", "secrets.toml", "tokens.py", "old.h", "seeds/notes.txt"}) {
    problem.files[stray] = "secret";
  }
  CHECK(used_files(problem) == used);
  CHECK(misnamed_files(problem).empty());
}

TEST_CASE("a file that is nearly part of a problem is named with its fix") {
  const auto [name, intended] = GENERATE(table<std::string, std::string>({
      {"Baseline.cpp", "baseline.cpp"},
      {"baseline.cc", "baseline.cpp"},
      {"baseline.py.txt", "baseline.py"},
      {"input.cpp", "inputs.cpp"},
      {"seed/a.cpp", "seeds/a.cpp"},
      {"seeds/a.cc", "seeds/a.cpp"},
  }));
  const Problem problem{.target = Target::cpu, .files = {{"reference.cpp", ""}, {name, ""}}};
  CHECK(misnamed_files(problem) ==
        std::vector{name + " is ignored; to use it, rename it " + intended});
}

}  // namespace
}  // namespace kevo
