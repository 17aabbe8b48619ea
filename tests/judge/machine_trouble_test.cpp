// What the machine does to a compiler or to a kernel's process is never the kernel's verdict.
#include <catch2/catch.hpp>
#include <csignal>
#include <future>
#include <thread>

#include "daemon/judging/evaluator.hpp"
#include "tests/judge/descendants.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

std::string slow_and_uncached() {
  return "#include <regex>\n// " + std::to_string(wall_time()) + '\n';
}

struct TroubledMachine {
  std::future<Judgement> start(const std::string& prelude) {
    return std::async(std::launch::async, [this, prelude] {
      return evaluator.measure(problem, evaluator.compile(problem, {prelude + problem.reference()}),
                               {});
    });
  }

  Descendants descendants;
  Problem problem = doubling(Target::cpu);
  Evaluator evaluator{Target::cpu, {.compilers = 1, .run_seconds = 1}, bin_dir()};
};

TEST_CASE_METHOD(TroubledMachine, "a signal to the compiler is never the kernel's failure") {
  const int signal = GENERATE(SIGKILL, SIGTERM);
  const std::string victim = GENERATE("cc1plus", "g++");
  evaluator.environment();  // which runs the compiler too
  auto judging = start(slow_and_uncached());
  descendants.await("cc1plus");  // until then it bears its parent's name
  kill(descendants.await(victim), signal);
  const Judgement judgement = judging.get();
  INFO(judgement.reason);
  CHECK(judgement.verdict == (signal == SIGKILL ? Verdict::evaluator_error : Verdict::ok));
}

TEST_CASE_METHOD(TroubledMachine, "a kernel cannot blame the machine for its own end") {
  CHECK(name_of(start("#error No space left on device\n").get().verdict) == "compile_error");
  const std::string ends_itself =
      "#include <signal.h>\n#include <unistd.h>\nint early = kill(getpid(), SIGKILL);\n";
  CHECK(name_of(start(ends_itself).get().verdict) == "forbidden");
}

TEST_CASE_METHOD(TroubledMachine, "a kernel's process that is killed is the machine's failure") {
  REQUIRE(name_of(start("").get().verdict) == "ok");  // the truths are now known
  auto judging = start("volatile int set;\nint early = [] { while (!set) {} return 0; }();\n");
  kill(descendants.await("kevo-runner"), SIGKILL);
  const Judgement judgement = judging.get();
  CHECK(name_of(judgement.verdict) == "evaluator_error");
  CHECK_THAT(judgement.reason, Contains("SIGKILL"));
}

TEST_CASE("a compiler that is held up for longer than its limit goes on") {
  const Descendants descendants;
  const Problem problem = doubling(Target::cpu);
  Evaluator evaluator(Target::cpu, {.compilers = 1, .compile_seconds = 8}, bin_dir());
  evaluator.environment();
  auto building = std::async(std::launch::async, [&] {
    return evaluator.compile(problem, {slow_and_uncached() + problem.reference()});
  });
  const pid_t compiler = descendants.await("cc1plus");
  kill(compiler, SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(9));
  kill(compiler, SIGCONT);
  CHECK(building.get().rejection.value_or(Judgement{}).reason.empty());
}

}  // namespace
}  // namespace kevo::test
