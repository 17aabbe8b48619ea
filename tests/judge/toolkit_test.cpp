#include "gpu/toolkit/toolkit.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "daemon/judging/cuda_versions.hpp"
#include "util/files.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

std::filesystem::path fake_toolkit(const std::filesystem::path& root, int version) {
  write_files(root,
              {{"bin/nvcc", ""},

               {"include/cuda.h", fmt::format("// CUDA\n#define CUDA_VERSION {}\n", version)}});
  return root;
}

TEST_CASE("a toolkit that is missing or too old is passed over") {
  const ScratchFolder folder;
  const auto old = fake_toolkit(folder.path() / "old", 11080);
  const auto usable = fake_toolkit(folder.path() / "usable", 12060);
  const gpu::Toolkit found = gpu::find_toolkit(
      {folder.path() / "none", old, usable, fake_toolkit(folder.path() / "cu13", 13000)});
  CHECK(found.root == usable);
  CHECK(std::pair(found.major, found.minor) == std::pair(12, 6));
  CHECK_THROWS_WITH(gpu::find_toolkit({old}), Contains("old is 11.8") && Contains("CUDA_HOME"));
}

TEST_CASE("a library that the toolkit lacks comes from a wheel of the same CUDA") {
  const ScratchFolder folder;
  write_files(folder.path(), {{"toolkit/lib64/libcublas.so", ""},
                              {"nvidia/cu13/lib/libcublas.so.13", ""},
                              {"nvidia/cudnn/lib/libcudnn_ops.so.9", ""},
                              {"nvidia/cudnn/lib/libcudnn.so.9", ""}});
  const auto arguments = [&](const char* library, int major) {
    const gpu::Toolkit toolkit{folder.path() / "toolkit", major};
    return fmt::format(
        "{}", fmt::join(gpu::link_arguments(library, toolkit, folder.path() / "nvidia"), " "));
  };
  CHECK_THAT(arguments("cudnn", 13), Contains("cudnn/include ") && Contains("-l:libcudnn.so.9 "));
  CHECK(arguments("cudnn", 12) == "-lcudnn");
  CHECK(arguments("cublas", 13) == "-lcublas");
  CHECK(arguments("nccl", 13) == "-lnccl");
}

TEST_CASE("the toolkit must know the GPU, and the driver must know the toolkit") {
  const auto check = [](const char* architecture, const char* driver, const char* compiler) {
    require_matching_cuda({.architecture = architecture, .driver = driver, .compiler = compiler});
  };
  CHECK_NOTHROW(check("sm_90a", "550.54, CUDA 12.4", "NVRTC 12.9"));
  CHECK_NOTHROW(check("sm_100a", "CUDA 13.0", "NVRTC 12.8"));
  CHECK_NOTHROW(check("sm_121a", "CUDA 13.0", "NVRTC 13.1"));
  CHECK_NOTHROW(check("znver3", "", "g++ 12.2.0"));
  CHECK_THROWS_WITH(check("sm_100a", "CUDA 13.0", "NVRTC 12.4"),
                    Contains("needs CUDA Toolkit 12.8"));
  CHECK_THROWS_WITH(check("sm_103a", "CUDA 13.0", "NVRTC 12.8"),
                    Contains("needs CUDA Toolkit 12.9"));
  CHECK_THROWS_WITH(check("sm_90a", "570.86, CUDA 12.8", "NVRTC 13.0"),
                    Contains("update the driver"));
}

}  // namespace
}  // namespace kevo::test
