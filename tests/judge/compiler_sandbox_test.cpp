// What a source cannot make the compiler do.
#include <catch2/catch.hpp>

#include "daemon/judging/worker_pool.hpp"
#include "tests/judge/compiling.hpp"
#include "tests/judge/descendants.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using gpu::Product;

TEST_CASE("no compiler reads a file outside the toolchain") {
  const Target target = GENERATE(Target::cpu, Target::cuda);
  if (target == Target::cuda && skip_without_toolkit()) return;
  const ScratchFolder folder;
  const std::string secret = folder.path() / "secret.h";
  write_file(secret, "\nswordfish;\n");
  const Problem problem = doubling(target);

  const std::string quoted = "\"" + secret + "\"";
  // After #line, a compiler quotes the named file in its diagnostics.
  const std::array attempts{"#include " + quoted, "#line 2 " + quoted + "\nbroken;",
                            "asm(R\"(.incbin " + quoted + ")\");",
                            "asm(R\"(.include " + quoted + ")\");"};
  for (const std::string& attempt : attempts) {
    for (const Product product : {Product::kernel, Product::export_probe}) {
      INFO(name_of(target) << ", " << name_of(product) << ": " << attempt);
      const gpu::Compiled built = compile(problem, product, {attempt + "\n" + problem.reference()});
      const Judgement judgement = built.rejection.value_or(Judgement{});
      const bool nvrtc_ignores_it =
          target == Target::cuda && product == Product::kernel && attempt.starts_with("asm");
      if (!nvrtc_ignores_it) CHECK(name_of(judgement.verdict) == "compile_error");
      CHECK_FALSE(mentions(judgement.reason + judgement.feedback, "swordfish"));
      CHECK(built.binary.image.find("swordfish") == std::string::npos);
    }
  }
}

TEST_CASE("a compilation that never ends is stopped, and leaves no process") {
  const Target target = GENERATE(Target::cpu, Target::cuda);
  if (target == Target::cuda && skip_without_toolkit()) return;
  // Each macro expands the one below it twice.
  std::string source = "#define E0(x)\n";
  for (int level = 1; level < 60; ++level) {
    const std::string below = "E" + std::to_string(level - 1) + "(x) ";
    source.append("#define E" + std::to_string(level) + "(x) ").append(below + below + "\n");
  }
  source += "E59(1)\n";

  const Descendants descendants;
  WorkerPool compilers({bin_dir() / "kevo-compiler"}, 1);
  const gpu::Response response = compilers.call(
      {gpu::Compile{doubling(target), Product::kernel, {source}, "sm_90a"}, {.compile_seconds = 2}},
      300, Priority::request);
  const Judgement judgement =
      std::get<gpu::Compiled>(response.body).rejection.value_or(Judgement{});
  CHECK(name_of(judgement.verdict) == "timeout");
  CHECK(judgement.reason == "it did not compile in 2 s");
  CHECK(descendants.end());
}

TEST_CASE("a compilation that wants too much memory or disk is stopped") {
  const Problem problem = doubling(Target::cpu);
  // The assembler asks for all 9 GB of the repetition at once.
  CHECK_THAT(
      compile_error(problem, R"(asm(".rept 1000000000\n.byte 10\n.endr");)" + problem.reference()),
      Contains("out of memory"));
  CHECK_THAT(compile_error(problem, "char table[300 << 20] = {1};" + problem.reference()),
             Contains("size limit") || Contains("too large"));
}

}  // namespace
}  // namespace kevo::test
