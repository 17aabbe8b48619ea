#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/torch/torch_home.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* gated_norm = R"(import torch

class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = torch.nn.BatchNorm1d(width, affine=False)

    def forward(self, x, keep, gain):
        y = torch.relu(self.norm(x)) * gain
        return torch.where(keep, y, 0), None, keep.sum(dim=1)

batch_size = 4096
width = 32
print("what a file prints stays out of the JSON")

def get_inputs():
    return [torch.rand(batch_size, width), torch.rand(batch_size, width) > 0.5, 3.0]

def get_init_inputs():
    return [width]
)";

std::string gated_norm_kernel(const std::string& activated) {
  return R"(#include <cmath>
void run(Args a) {
  for (int row = 0; row < 8; ++row) {
    a.out1[row] = 0;
    for (int c = 0, i = row * 32; c < 32; ++c, ++i) {
      const float y = (a.x[i] - a.norm_running_mean[c]) / std::sqrt(a.norm_running_var[c] + 1e-5F);
      a.out0[i] = a.keep[i] ? a.gain * )" +
         activated + R"( : 0;
      a.out1[row] += a.keep[i];
    }
  }
}
)";
}

TEST_CASE_METHOD(TorchHome, "the Python tests of the importer and the bridge pass") {
  if (lacks_pytorch()) return;
  const std::string packages =
      (source_dir() / "python:").string() + (source_dir() / "gpu/torch").string();
  // In one process, since PyTorch takes seconds to load.
  const Outcome outcome = Process({"PYTHONPATH=" + packages, "OMP_NUM_THREADS=1", python, "-B",
                                   "-m", "unittest", "discover", source_dir() / "tests/torch"})
                              .wait();
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE_METHOD(TorchHome, "an imported module is the truth and the baseline for kernels") {
  if (lacks_pytorch()) return;
  const std::string module = file("my models/gated norm.PY", gated_norm);
  const std::string folder = scratch.path() / "gated";
  const Words import{"add",   module,         "--target", "cpu", "--write-only",
                     "--set", "batch_size=8", "--output", folder};
  CHECK(json(import).at(0).at("problem") == "gated_norm");

  // An edit, which also spares this test a compilation.
  const std::string settings = read_file(folder + "/problem.toml");
  file("gated/problem.toml", settings.substr(0, settings.find("[baseline]")));
  CHECK(json(import).at(0).at("edited") == Json{"problem.toml"});

  const Json right = json(
      {"check", folder + "/model.py", file("right.cpp", gated_norm_kernel("(y < 0 ? 0 : y)"))});
  CHECK(right.at("verdict") == "ok");
  CHECK_THAT(to_text(right), Contains("PyTorch") && Contains("eager"));
  const Outcome no_relu = kevo({"check", folder, file("no.cpp", gated_norm_kernel("y")), "--json"});
  CHECK(Json::parse(no_relu.out).at("verdict") == "wrong");
}

TEST_CASE_METHOD(TorchHome, "a captured model is a folder of problems, which commands take whole") {
  if (lacks_pytorch()) return;
  const std::string work = scratch.path() / "work";
  const Json captured = json({"capture", file("net.py", R"(import torch
class Model(torch.nn.Linear):
    def forward(self, x):
        return super().forward(x).relu()
def get_init_inputs(): return [8, 4]
def get_inputs(): return [torch.randn(2, 8)]
def get_calls(): return [[torch.randn(rows, 8)] for rows in (2, 2, 5)]
)"),
                              "--target", "cpu", "--no-compile", "-o", work});
  const std::string name = captured.at("regions").at(0).at("forward").at("problem");
  const Json added = json({"add", work});
  REQUIRE(added.size() == 1);
  CHECK(added.at(0).at("problem") == name);
  CHECK_THAT(kevo({"best", work}).err, Contains("name one, such as " + work + "/" + name));
  CHECK(kevo({"capture", "net.py", "--batch", "0"}).status == 2);

  file("work/capture.json", "[]");
  CHECK_THAT(kevo({"run", work}).err, Contains("capture the model again"));
}

TEST_CASE_METHOD(TorchHome, "bench import counts the files that import, and explains the rest") {
  if (lacks_pytorch()) return;
  file("modules/good.py", gated_norm);
  const std::string bad = file("modules/bad.py", "import torch\n");
  const Json survey = json({"bench", "import", scratch.path() / "modules"});
  CHECK(survey.at("files") == 2);
  CHECK(survey.at("imported") == 1);
  CHECK_THAT(survey.at("refused").at(bad).get<std::string>(), Contains("does not define Model"));
}

TEST_CASE_METHOD(Home, "an import that cannot start says why, and writes nothing") {
  const std::string module = file("model.py", gated_norm);
  const std::string folder = scratch.path() / "out";
  CHECK_THAT(kevo({"run", scratch.path() / "absent.py"}).err, Contains("no such file"));
  CHECK(kevo({"add", problem, "--set", "N=4"}).status == 2);
  CHECK_THAT(kevo({"add", "Maker/Chat-1.5B", "--target", "cpu"}).err,
             Contains("kevo capture Maker/Chat-1.5B"));
  CHECK_THAT(kevo({"add", file("long.py", std::string(2 << 20, '#'))}).err, Contains("1 MiB"));

  configure("[judge]\npython = 'no-such-python'\n");
  const Outcome no_python = kevo({"add", module, "-o", folder});
  CHECK(no_python.status == 1);
  CHECK_THAT(no_python.err, Contains("cannot run no-such-python") && Contains("[judge]"));

  configure("");
  file("hidden/torch.py", "raise ImportError('no PyTorch here')\n");
  environment.push_back("PYTHONPATH=" + (scratch.path() / "hidden").string());
  CHECK_THAT(kevo({"add", module, "-o", folder}).err, Contains("[judge]"));
  CHECK_FALSE(std::filesystem::exists(folder));
}

}  // namespace
}  // namespace kevo::test
