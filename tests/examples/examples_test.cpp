// The example problems, as a user meets them.
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

std::filesystem::path example_kernel(const std::string& name) {
  return source_dir() / "tests/examples" / (name + ".cu");
}

bool skip_without_gpu(const Outcome& outcome) {
  const std::string said = outcome.out + outcome.err;
  const bool lacks = !exists(bin_dir() / "kevo-worker-cuda") || contains(said, "no CUDA GPU");
  if (lacks) mark_skipped("no CUDA GPU");
  return lacks;
}

TEST_CASE_METHOD(Home, "the example problems are fit, and their baselines are right") {
  const std::string name =
      GENERATE("fused_add_rmsnorm", "gemv_int4", "stencil_fp64", "paged_attention");
  const Outcome added = kevo({"add", name});
  if (skip_without_gpu(added)) return;
  INFO(name << ": " << added.out << added.err);
  CHECK(added.status == 0);
  CHECK_FALSE(contains(added.out + added.err, "would not pass"));
}

TEST_CASE_METHOD(Home, "paged attention that drops one page is rejected, and its twin is not") {
  const auto check = [&](const std::string& name) {
    return kevo({"check", "paged_attention", example_kernel(name), "--json"});
  };
  const Outcome honest = check("paged_attention_honest");
  if (skip_without_gpu(honest)) return;
  const Outcome careless = check("paged_attention_drops_a_page");
  INFO(honest.out << honest.err << careless.out << careless.err);
  CHECK(Json::parse(honest.out).at("verdict") == "ok");
  CHECK(Json::parse(careless.out).at("verdict") == "wrong");
}

TEST_CASE("the kernel that drops a page differs from its twin in that line alone") {
  std::string careless = read_file(example_kernel("paged_attention_drops_a_page"));
  const std::size_t skip = careless.find("    if (token / PAGE_TOKENS ==");
  REQUIRE(skip != std::string::npos);
  careless.erase(skip, careless.find('\n', skip) + 1 - skip);
  CHECK(careless == read_file(example_kernel("paged_attention_honest")));
}

TEST_CASE("the stencil's data file is what its script writes") {
  const std::filesystem::path folder = source_dir() / "etc/problems/stencil_fp64";
  const ScratchFolder scratch;
  const Outcome outcome =
      Process({"python3", folder / "make_conductivity.py", scratch.path() / "made.npy"}).wait();
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK((read_file(scratch.path() / "made.npy") == read_file(folder / "conductivity.npy")));
}

}  // namespace
}  // namespace kevo::test
