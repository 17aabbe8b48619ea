// Listed baselines, as a user meets them.
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/torch/torch_home.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* sum_problem = R"(name = "sum"
target = "cpu"
dims = { N = { min = 32, max = 64, multiple_of = 32 } }
inputs = [{ name = "x", type = "f32", shape = ["N"] },
          { name = "total", type = "f32", shape = ["N"], inout = true }]
cases = [{ dims = { N = 32 } }, { dims = { N = 64 } }]
)";

constexpr const char* sum_loop = "(Args a) { for (int i = 0; i < a.N; ++i) a.total[i] += a.x[i]; }";

constexpr const char* native_rivals = R"(
[[baselines]]
name = "Native"
file = "native.cpp"
cases = [1]

[[baselines]]
name = "Unlinked"
file = "native.cpp"
libraries = ["absent"]
)";

constexpr const char* python_rivals = R"(
[[baselines]]
name = "Planned"
file = "planned.py"
mode = "setup"
cases = [2]

[[baselines]]
name = "Absent"
file = "absent.py"

[[baselines]]
name = "Wrong"
file = "baseline.py"
function = "wrong"

[baseline]
max_autotune = true
)";

/// torch.compile takes too long for a test, so it has a stand-in.
constexpr const char* slow_baseline = R"(import time
import torch

def baseline(x, total):
    time.sleep(0.002)
    total += x

def wrong(x, total):
    baseline(-x, total)

def compile(function, dynamic, mode):
    assert mode == "max-autotune-no-cudagraphs"
    return function

torch.compile = compile
)";

constexpr const char* planned_baseline = R"(import time
import fast_sums

def baseline(x, total):
    assert len(x) == 64
    if x.abs().max() > 100:
        raise ValueError("too large for this library")
    time.sleep(0.005)
    return lambda: total.add_(x)
)";

class RivalsHome : public TorchHome {
 public:
  RivalsHome() {
    file("sum/reference.cpp", std::string("void run") + sum_loop);
    file("sum/native.cpp", std::string("void baseline") + sum_loop);
  }

  std::string folder = scratch.path() / "sum";
};

std::vector<std::string> names_in(const Json& baselines) {
  std::vector<std::string> names;
  for (const Json& each : baselines) names.push_back(each.at("name"));
  return names;
}

TEST_CASE_METHOD(RivalsHome,
                 "a missing baseline is named wherever the speed-up is, and a new one is raced") {
  file("sum/problem.toml", std::string(sum_problem) + native_rivals);
  const std::string missing = "Unlinked is not raced: ";
  CHECK_THAT(kevo({"add", folder}).out, Contains(missing) && Contains("-labsent"));
  kevo({"run", "sum", "--until-idle"});
  const Json best = json({"best", "sum"});
  CHECK(best.at("baseline") == "the faster of Native and the plain reference");
  CHECK(best.at("cases").at(0).at("baseline") == "Native");
  CHECK(names_in(best.at("missing_baselines")) == std::vector<std::string>{"Unlinked"});
  CHECK_THAT(kevo({"best", "sum"}).out, Contains(missing));
  const std::string page = scratch.path() / "night.html";
  kevo({"report", "-o", page});
  CHECK_THAT(read_file(page), Contains("The baseline Unlinked is missing"));

  const Json version = json({"status", "sum"}).at("problems").at(0).at("version");
  file("sum/problem.toml",
       std::string(sum_problem) + "[[baselines]]\nname = 'New'\nfile = 'native.cpp'");
  const Json added = json({"add", folder}).at(0);
  CHECK(added.at("version") == version);
  CHECK(added.at("missing_baselines").empty());
  CHECK(added.at("best").at("outdated") == true);
  kevo({"run", "sum", "--until-idle"});
  const Json again = json({"best", "sum"});
  CHECK(again.at("outdated") == false);
  CHECK(again.at("baseline") == "New");

  file("sum/native.cpp", "void baseline(Args) { renamed(); }");
  CHECK_THAT(kevo({"add", folder}).err, Contains("native.cpp of sum does not compile"));
}

TEST_CASE_METHOD(RivalsHome, "Python baselines are set up off the clock, and checked") {
  if (lacks_pytorch()) return;
  environment.push_back("PYTHONPATH=" + (scratch.path() / "site").string());
  file("site/fast_sums.py", "");
  file("site/sums-1.2.dist-info/METADATA", "Name: sums\nVersion: 1.2\n");
  file("site/sums-1.2.dist-info/top_level.txt", "fast_sums\n");
  file("sum/problem.toml", std::string(sum_problem) + python_rivals);
  file("sum/baseline.py", slow_baseline);
  file("sum/planned.py", planned_baseline);
  file("sum/absent.py", "import not_installed\n");

  const Json added = json({"add", folder}).at(0);
  const Json& baselines = added.at("baselines");
  REQUIRE(baselines.size() == 4);
  CHECK_THAT(names_in(baselines)[1], Contains("with max-autotune"));
  CHECK(names_in(baselines)[2] == "Planned (fast_sums 1.2)");
  CHECK(baselines[2].at("time_ms").get<double>() < 5);
  CHECK_THAT(to_text(baselines[0].at("version")), !Contains("fast_sums"));
  CHECK_THAT(added.at("baseline").get<std::string>(),
             Contains("the faster of") && Contains("Planned"));
  CHECK(added.at("missing_baselines").at(0).at("reason") ==
        "the Python package not_installed is not installed");
  CHECK_THAT(to_text(added.at("notes")), Contains("Planned") && Contains("too large for this"));
  REQUIRE(added.at("warnings").size() == 1);
  CHECK_THAT(to_text(added.at("warnings")),
             Contains("Wrong (PyTorch") && Contains("normal inputs"));

  // A package that is installed, and lacks one that it needs, is broken and not missing.
  file("site/not_installed.py", "import its_dependency\n");
  CHECK_THAT(kevo({"add", folder}).err,
             Contains("Absent failed: absent.py:1") && Contains("its_dependency"));
}

}  // namespace
}  // namespace kevo::test
