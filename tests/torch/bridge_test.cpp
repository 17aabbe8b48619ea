#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "evo/types/json.hpp"
#include "tests/torch/torch_home.hpp"
#include "util/files.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* strided_update = R"(name = "update"
target = "cpu"

[[inputs]]
name = "x"
type = "f32"
shape = [16, 32]
strides = [80, 2]

[[inputs]]
name = "total"
type = "f32"
shape = [16, 32]
strides = [40, 1]
inout = true

[[outputs]]
name = "y"
type = "f32"
shape = [16, 32]

[baseline]
compile = true
)";

constexpr const char* update_reference = R"(import torch

def reference(x, total):
    assert x.stride() == (80, 2)
    assert x.float().dtype == x.dtype == torch.zeros(1).dtype
    total += x
    return total * x
)";

/// Stands in for torch.compile, which takes too long for a test, with `body`.
std::string baseline_compiled_as(const std::string& body) {
  return R"(import time
import torch

def update(x, total):
    return total.add_(x) * x

def baseline(x, total):
    time.sleep(0.03)
    return update(x, total)

def compiled(x, total):
    )" + body +
         "\n\ntorch.compile = lambda function, dynamic: compiled\n";
}

class UpdateHome : public TorchHome {
 public:
  UpdateHome() {
    file("update/problem.toml", strided_update);
    file("update/reference.py", update_reference);
    file("update/baseline.py", "from reference import reference as baseline\n");
  }

  std::string folder = scratch.path() / "update";
};

TEST_CASE_METHOD(UpdateHome, "a Python that is busy ends with its worker, unaided by kevod") {
  if (lacks_pytorch()) return;
  const std::filesystem::path busy = scratch.path() / "busy";
  const std::filesystem::path worker = scratch.path() / "worker";
  file("update/reference.py", fmt::format(R"(import os, pathlib, time

def reference(x, total):
    pathlib.Path("{}").write_text(str(os.getppid()))
    os.symlink(f"/proc/{{os.getpid()}}/exe", "{}")
    time.sleep(900)
)",
                                          worker.string(), busy.string()));
  const auto service = start_service();
  const auto adding = start("kevo", {"add", folder});
  wait_until("the reference runs", [&] { return std::filesystem::exists(busy); });
  service->signal(SIGSTOP);
  REQUIRE(kill(std::stoi(read_file(worker)), SIGKILL) == 0);
  wait_until("its Python has ended", [&] { return !std::filesystem::exists(busy); });
}

TEST_CASE_METHOD(UpdateHome, "the faster of eager and torch.compile is the one to beat") {
  if (lacks_pytorch()) return;
  file("update/baseline.py", baseline_compiled_as("return update(x, total)"));
  const Json added = json({"add", folder}).at(0);
  CHECK_THAT(added.at("baseline").get<std::string>(), Contains("torch.compile"));
  CHECK(added.at("warnings").empty());
}

TEST_CASE_METHOD(UpdateHome, "a torch.compile that fails is an error that names its setting") {
  if (lacks_pytorch()) return;
  file("update/baseline.py", baseline_compiled_as("__import__('os')._exit(3)"));
  const Outcome outcome = kevo({"add", folder});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("torch.compile") && Contains("[baseline]"));
}

TEST_CASE_METHOD(Home, "only a PyTorch that is not installed leaves the baseline to another") {
  file("sum/problem.toml", R"(name = "sum"
target = "cpu"
inputs = [{ name = "x", type = "f32", shape = [2] }]
outputs = [{ name = "y", type = "f32", shape = [] }]
)");
  file("sum/reference.cpp", "void run(Args a) { a.y[0] = a.x[0] + a.x[1]; }");
  file("sum/baseline.py", "def baseline(x):\n    return x.sum()\n");
  const Words add{"add", scratch.path() / "sum"};
  environment.push_back("PYTHONPATH=" + (scratch.path() / "site").string());

  SECTION("one that fails to load") {
    file("site/torch.py", "raise OSError('libcudnn.so.9: cannot open')\n");
    CHECK_THAT(kevo(add).err, Contains("baseline.py needs PyTorch") && Contains("libcudnn.so.9"));
  }
  SECTION("a configured Python that is gone") {
    configure("[judge]\npython = '/gone/bin/python'\n");
    CHECK_THAT(kevo(add).err, Contains("baseline.py needs PyTorch") && Contains("/gone/bin"));
  }
  SECTION("none at all") {
    file("site/sitecustomize.py", "import sys\nsys.modules['torch'] = None\n");
    CHECK_THAT(json(add).at(0).at("baseline").get<std::string>(), Contains("reference"));
  }
}

TEST_CASE_METHOD(UpdateHome, "a broken reference.py is refused with its line") {
  if (lacks_pytorch()) return;
  file("update/reference.py", "def reference(x, total):\n    return x @ total\n");
  const Outcome outcome = kevo({"add", folder});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("reference.py:2: RuntimeError"));
}

TEST_CASE_METHOD(TorchHome, "a row that PyTorch's own GELU loses to rounding is not demanded") {
  if (lacks_pytorch()) return;
  file("tail/problem.toml", R"(name = "tail"
target = "cpu"
inputs = [{ name = "x", type = "f32", shape = [8, 64], range = [-0.1, 0.1] }]
outputs = [{ name = "y", type = "f32", shape = [8, 64] }]
)");
  file("tail/reference.py", R"(import torch
def reference(x):
    return torch.nn.functional.gelu(x + torch.tensor([[1.0], [-5.0]]).repeat(4, 1))
)");
  const auto verdict = [&](const std::string& gate) {
    const std::string kernel = file("gelu.cpp", R"(void run(Args a) {
  for (int i = 0; i < 8 * 64; ++i) {
    const float v = a.x[i] + (i / 64 % 2 == 0 ? 1 : -5);
    a.y[i] = v / 2 * (1 + )" + gate + ");\n  }\n}");
    return Json::parse(kevo({"check", scratch.path() / "tail", kernel, "--json"}).out);
  };
  CHECK(verdict("erff(v * 0.70710678F)").at("verdict") == "ok");
  CHECK(verdict("(v < 0 ? -0.999F : erff(v * 0.70710678F))").at("verdict") == "wrong");
}

TEST_CASE_METHOD(TorchHome, "huge inputs that make tanh a step do not reject allowed rounding") {
  if (lacks_pytorch()) return;
  file("step/problem.toml", R"(name = "step"
target = "cpu"
precision = "bf16"
inputs = [{ name = "x", type = "f32", shape = [1024, 64] },
          { name = "z", type = "f32", shape = [1024, 64] }]
outputs = [{ name = "y", type = "f32", shape = [1024, 64] }]
)");
  file("step/reference.py", "def reference(x, z):\n    return (x - z).tanh()\n");
  const std::string kernel = file("rounds.cpp", R"(void run(Args a) {
  for (int i = 0; i < 1024 * 64; ++i) a.y[i] = tanhf(kevo::bf16(a.x[i]) - a.z[i]);
})");
  CHECK(json({"check", scratch.path() / "step", kernel}).at("verdict") == "ok");
}

TEST_CASE_METHOD(TorchHome, "rows of a small scale, whose softmax is a step, reject no rounding") {
  if (lacks_pytorch()) return;
  file("rows/problem.toml", R"(name = "rows"
target = "cpu"
precision = "bf16"
inputs = [{ name = "x", type = "f32", shape = [512, 128], finite = true },
          { name = "w", type = "f32", shape = [512, 1], finite = true }]
outputs = [{ name = "y", type = "f32", shape = [512, 128] }]
)");
  file("rows/reference.py", "def reference(x, w):\n    return x.softmax(-1) * w\n");
  // From the logarithm of the sum, as a fused attention's backward pass does it.
  const std::string honest = R"(void run(Args a) {
  for (int row = 0; row < 512; ++row) {
    const float* x = a.x + row * 128;
    float top = x[0], sum = 0;
    for (int i = 0; i < 128; ++i) top = fmaxf(top, x[i]);
    for (int i = 0; i < 128; ++i) sum += expf(x[i] - top);
    const float shift = (top + logf(sum)) * 1.44269504f, weight = a.w[row];
    for (int i = 0; i < 128; ++i) a.y[row * 128 + i] = exp2f(fmaf(x[i], 1.44269504f, -shift)) * weight;
  }
})";
  const auto judged = [&](const std::string& source) {
    return Json::parse(
        kevo({"check", scratch.path() / "rows", file("k.cpp", source), "--json"}).out);
  };
  const Json accepted = judged(honest);
  INFO(accepted.at("reason"));
  CHECK(accepted.at("verdict") == "ok");
  const std::string loses_small_rows = replace_all(honest, "a.w[row]", "a.w[row] + 1e-5f");
  CHECK(judged(loses_small_rows).at("verdict") == "wrong");
}

TEST_CASE_METHOD(UpdateHome, "a declared truth is reference.py on the declared types") {
  if (lacks_pytorch()) return;
  file("update/problem.toml", std::string("truth = 'declared'\n") + strided_update);
  file("update/reference.py", R"(import torch

def reference(x, total):
    total += x
    return x * (2 if x.dtype == torch.float32 else 3)
)");
  const std::string doubles = R"(void run(Args a) {
  for (int row = 0; row < 16; ++row) {
    for (int col = 0; col < 32; ++col) {
      a.total[row * 40 + col] += a.x[row * 80 + col * 2];
      a.y[row * 32 + col] = 2 * a.x[row * 80 + col * 2];
    }
  }
}
)";
  const std::string settings = read_file(folder + "/problem.toml");
  file("update/problem.toml", settings.substr(0, settings.find("[baseline]")));
  CHECK(json({"check", folder, file("doubles.cpp", doubles)}).at("verdict") == "ok");
}

TEST_CASE_METHOD(UpdateHome, "reference.py without PyTorch says what is missing") {
  configure("[judge]\npython = 'no-such-python'\n");
  const Outcome outcome = kevo({"add", folder});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("reference.py needs PyTorch") && Contains("no-such-python"));
}

}  // namespace
}  // namespace kevo::test
