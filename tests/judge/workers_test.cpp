// How the Evaluator starts, replaces and ends its workers, and what they speak.
#include <sys/wait.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <future>
#include <random>

#include "daemon/judging/evaluator.hpp"
#include "gpu/protocol/frames.hpp"
#include "gpu/protocol/worker_client.hpp"
#include "tests/judge/descendants.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

struct Workers {
  Judgement judge(const std::string& source) {
    return evaluator.measure(problem, evaluator.compile(problem, {source}), {});
  }
  std::string_view honest_verdict() { return name_of(judge(problem.reference()).verdict); }

  /// Returns once a kernel that never ends is running.
  std::future<Judgement> start_endless_kernel() {
    auto judging = std::async(std::launch::async, [this] {
      return judge("#include <unistd.h>\nvoid run(Args) { for (;;) sleep(100); }");
    });
    descendants.await("kevo-runner");
    return judging;
  }

  Descendants descendants;
  Problem problem = doubling(Target::cpu);
  Evaluator evaluator{
      Target::cpu, {.compilers = 1, .compile_seconds = 300, .run_seconds = 300}, bin_dir()};
};

TEST_CASE_METHOD(Workers, "a variable that holds a key never reaches a worker") {
  setenv("SOME_API_KEY", "swordfish", 1);
  REQUIRE(honest_verdict() == "ok");
  unsetenv("SOME_API_KEY");
  REQUIRE(descendants.now().size() == 2);
  for (const auto& [id, name] : descendants.now()) {
    CHECK_THAT(read_file("/proc/" + std::to_string(id) + "/environ"),
               Contains("PATH=") && !Contains("swordfish"));
  }
}

TEST_CASE_METHOD(Workers, "workers that are killed while idle are replaced") {
  REQUIRE(honest_verdict() == "ok");
  REQUIRE(descendants.now().size() == 2);
  for (const auto& [id, name] : descendants.now()) {
    kill(id, SIGKILL);
    siginfo_t death{};
    REQUIRE(waitid(P_PID, id, &death, WEXITED | WNOWAIT) == 0);
  }
  CHECK(honest_verdict() == "ok");
}

TEST_CASE_METHOD(Workers, "a worker killed at work is replaced, and the kernel is not blamed") {
  REQUIRE(honest_verdict() == "ok");
  auto judging = start_endless_kernel();
  kill(descendants.await("kevo-worker-cpu"), SIGKILL);
  const Judgement judgement = judging.get();
  CHECK(name_of(judgement.verdict) == "evaluator_error");
  CHECK_THAT(judgement.reason, Contains("kevo-worker-cpu ended with signal SIGKILL"));
  CHECK(descendants.end("kevo-runner"));
  CHECK(honest_verdict() == "ok");
}

TEST_CASE_METHOD(Workers, "shutting down ends a call in progress, and leaves no process") {
  REQUIRE(honest_verdict() == "ok");
  auto judging = start_endless_kernel();
  evaluator.shut_down();
  CHECK(name_of(judging.get().verdict) == "evaluator_error");
  CHECK(descendants.end());
  CHECK_THAT(judge(problem.reference()).reason, Contains("stopping"));
  CHECK(descendants.now().empty());
}

TEST_CASE("a worker that is missing, silent or no worker at all is reported") {
  const gpu::Request request{gpu::DescribeDevice{}};
  const auto call = [&](const std::string& script, double timeout) {
    gpu::WorkerClient({"sh", "-c", script}).call(request, timeout);
  };
  CHECK_THROWS_WITH(gpu::WorkerClient({bin_dir() / "absent"}), Contains("cannot run"));
  CHECK_THROWS_AS(call("sleep 100", 0.1), gpu::WorkerSilent);
  CHECK_THROWS_WITH(call("echo no driver >&2; exit 3", 100), Contains("exit status 3: no driver"));
  CHECK_THROWS_WITH(call("echo Welcome; sleep 100", 100), Contains("other than frames"));
}

TEST_CASE("frames are whole however the bytes arrive") {
  const std::vector<std::string> payloads{"", std::string(300, '\0'), "last"};
  std::string stream;
  for (const std::string& payload : payloads) stream += gpu::framed(payload);
  std::string received;
  std::vector<std::string> taken;
  for (const char byte : stream) {
    received += byte;
    while (auto payload = gpu::take_frame(received)) taken.push_back(*payload);
  }
  CHECK(taken == payloads);
  CHECK(received.empty());
}

TEST_CASE("a message survives the trip, and a damaged one is an Error") {
  const Binary binary{std::string("\0\xFF\x80", 3), {.registers = 40}};
  const std::string bytes = gpu::encode(gpu::Response{
      gpu::Compiled{rejection(Verdict::wrong, "not UTF-8: \xFF"), binary, "hash"}, true});
  const gpu::Response decoded = gpu::decode_response(bytes);
  CHECK(std::get<gpu::Compiled>(decoded.body).binary.image == binary.image);
  CHECK(gpu::encode(decoded) == bytes);
  CHECK_THROWS_AS(gpu::decode_request(bytes), Error);

  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(gpu::decode_response(bytes.substr(0, size)), Error);
  }
  std::mt19937 random(Catch::rngSeed());
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string damaged = bytes;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      gpu::decode_response(damaged);  // any other exception fails the test
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

}  // namespace
}  // namespace kevo::test
