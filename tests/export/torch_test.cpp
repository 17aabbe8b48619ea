// `--format torch`, installed by pip and used from PyTorch.
#include <catch2/catch.hpp>
#include <cstdlib>

#include "evo/problem/parse_problem.hpp"
#include "gpu/contract/export/model_new.hpp"
#include "tests/export/project.hpp"
#include "tests/export/scaled.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

std::string setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : otherwise;
}

std::string python() {
  return setting("KEVO_TEST_PYTHON", "python3");
}

bool skip_without_pytorch() {
  const char* finding =
      "import importlib.util as u; assert u.find_spec('torch') and u.find_spec('pip')";
  const bool missing = Process({python(), "-c", finding}).wait().status != 0;
  if (missing) mark_skipped(python() + " lacks PyTorch or pip; KEVO_TEST_PYTHON names another");
  return missing;
}

std::string script(const std::string& name) {
  return source_dir() / "tests/export/python" / name;
}

/// Returns the setting with which Python finds them.
std::string install(const ScratchFolder& folder, const Words& exports) {
  const std::string site = folder.path() / "site";
  Words command{python(),
                "-m",
                "pip",
                "install",
                "--no-index",
                "--no-build-isolation",
                "--disable-pip-version-check",
                "--target",
                site};
  for (const std::string& name : exports) command.push_back(folder.path() / name);
  output_of(command);
  return "PYTHONPATH=" + site;
}

/// As the importer would make it from `python/model.py`.
Problem imported_module() {
  Problem problem = parse_problem({{"problem.toml", R"(name = "masked"
target = "cpu"
inputs = [{ name = "x", type = "f32", shape = [8] }, { name = "mask", type = "u8", shape = [8] },
          { name = "weight", type = "f32", shape = [8], constant = true }]
outputs = [{ name = "y", type = "f32", shape = [8] }, { name = "lambda", type = "u8", shape = [8] }]
scalars = [{ name = "gain", type = "f32", range = [1, 2] }])"},
                                   {"reference.cpp", R"(
// Text that would end a Python string: ''' \''' """ '''' \N \
x
void run(Args a) {
  for (int i = 0; i < 8; ++i) {
    a.y[i] = a.x[i] * a.weight[i] * a.gain * a.mask[i];
    a.lambda[7 - i] = a.y[i] > '\0';
  }
})"}},
                                  "test");
  problem.files["model.py"] = read_file(script("model.py"));
  problem.files["module.json"] = R"({
    "arguments": [{"input": "x"}, {"input": "mask"}, {"scalar": "gain"}, {"literal": "0"}],
    "state": {"weight": "layers.0.weight"},
    "outputs": ["y", "lambda"], "returns": "tuple", "bool": ["mask", "lambda"]})";
  return problem;
}

TEST_CASE("pip installs exports offline, as operators that torch.compile takes whole") {
  if (skip_without_pytorch()) return;
  const ScratchFolder folder;
  ExportExtras extras = scaled_extras(Target::cpu);
  extras.fallback.reset();
  extras.torch = true;
  write_files(folder.path() / "scaled",
              export_files(scaled(Target::cpu), scaled_by(Target::cpu, 10), extras));
  const Problem in_place = axpy(Target::cpu, "f32");
  write_files(folder.path() / "axpy",
              export_files(in_place, champion_of(in_place.reference(), "native"), {.torch = true}));

  // Inductor, PyTorch's default, takes a minute to start.
  output_of({install(folder, {"scaled", "axpy"}), python(), "-B", script("use_operators.py"),
             setting("KEVO_TEST_COMPILE_BACKEND", "aot_eager")});
}

TEST_CASE("a CUDA operator works from several streams and in a CUDA graph", "[gpu]") {
  Champion champion = scaled_by(Target::cuda, 10);
  champion.environment.architecture = gpu_architecture();
  if (champion.environment.architecture.empty() || skip_without_pytorch()) return;
  const ScratchFolder folder;
  write_files(folder.path() / "scaled",
              export_files(scaled(Target::cuda), champion, {.torch = true}));
  output_of({install(folder, {"scaled"}), python(), "-B", script("use_on_gpu.py")});
}

TEST_CASE("ModelNew is one file that stands in for the imported module") {
  const Problem problem = imported_module();
  const std::string source = R"(
constexpr size_t PREPARED_BYTES = 8 * sizeof(float);
#include <cstdlib>
void prepare(Args a) {
  std::memcpy(a.prepared, a.weight, PREPARED_BYTES);
  setenv("PREPARED", "yes", 1);
}
)" + replace_all(problem.reference(), "a.weight", "static_cast<const float*>(a.prepared)");
  const Files files = export_files(problem, champion_of(source, "native"), {.torch = true});
  CHECK_THAT(training_mode_warning(problem), Catch::Contains("Dropout"));
  if (skip_without_pytorch()) return;
  const ScratchFolder folder;
  write_file(folder.path() / "model_new.py", files.at("model_new.py"));
  output_of({python(), "-B", script("use_model_new.py"), folder.path() / "model_new.py"});
}

TEST_CASE("ModelNew takes keywords, and nests its results as the module does") {
  Problem problem = imported_module();
  std::string& module = problem.files["module.json"];
  module.insert(1, R"("parameters": ["*", "pair", "gain", "axis"],
    "places": ["pair[0]", "pair[1]", "gain", "axis"], "around_outputs": ["{'y': ", ", 0: [", "]}"],)");
  const Files files =
      export_files(problem, champion_of(problem.reference(), "native"), {.torch = true});
  for (const char* text : {"def forward(self, *, pair, gain, axis):", "if axis != (0):",
                           "pair[0].contiguous()", "return {'y': y, 0: [_kevo_mask(lambda_)]}"}) {
    CHECK_THAT(files.at("model_new.py"), Catch::Contains(text));
  }
}

TEST_CASE("a module.json that no longer fits its problem is named") {
  Problem problem = imported_module();
  problem.inputs[0].name = "renamed";
  CHECK_THROWS_WITH(
      export_files(problem, champion_of(problem.reference(), "native"), {.torch = true}),
      Catch::Contains("module.json"));
}

}  // namespace
}  // namespace kevo::test
