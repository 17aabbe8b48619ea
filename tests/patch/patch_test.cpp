// kevo.patch, `kevo compare` and `kevo wheel`.
#include <catch2/catch.hpp>

#include "tests/torch/torch_home.hpp"

namespace kevo::test {
namespace {

TEST_CASE("a patched model follows the original, in inference and in training") {
  TorchHome user;
  if (user.lacks_pytorch()) return;
  const std::string look = "import importlib.util as u; exit(not u.find_spec('transformers'))";
  if (Process({user.python, "-c", look}).wait().status != 0) {
    mark_skipped("it needs transformers beside PyTorch");
    return;
  }
  user.copy_programs();
  for (const char* name : {"kevo-compiler", "kevo-worker-cpu"}) {
    std::filesystem::copy_file(bin_dir() / "kevo-stand-in", user.programs / name,
                               std::filesystem::copy_options::overwrite_existing);
  }
  const auto service = user.start_service();
  const Outcome outcome = Process({"KEVO_HOME=" + user.home.string(),
                                   "KEVO_PROGRAM=" + (user.programs / "kevo").string(),
                                   "PYTHONPATH=" + (source_dir() / "python").string(), user.python,
                                   "-B", source_dir() / "tests/patch/test_patch.py"})
                              .wait();
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

}  // namespace
}  // namespace kevo::test
