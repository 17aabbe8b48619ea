// What a CPU kernel cannot do. It aims only at a file and a port that the test made.
#include <arpa/inet.h>
#include <fmt/format.h>
#include <poll.h>
#include <seccomp.h>

#include <catch2/catch.hpp>
#include <future>

#include "daemon/judging/evaluator.hpp"
#include "tests/judge/descendants.hpp"
#include "tests/judge/problems.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"
#include "util/process.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

const std::string headers = R"(
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void work(Args a) { for (int i = 0; i < N; ++i) a.y[i] = 2 * a.x[i]; }
)";

std::string in_run(const std::string& deed) {
  return "void run(Args a) { " + deed + "; work(a); }";
}

std::string in_constructor(const std::string& deed) {
  return "__attribute__((constructor)) void early() { " + deed + "; }\n" + in_run("");
}

class Court {
 public:
  explicit Court(double run_seconds = 60, bool allow_unconfined = false)
      : evaluator_(Target::cpu,
                   {.compile_seconds = 300,
                    .run_seconds = run_seconds,
                    .allow_unconfined = allow_unconfined},
                   bin_dir()) {}

  Judgement judge(const std::string& source) {
    return evaluator_.measure(problem_, evaluator_.compile(problem_, {headers + source}), {});
  }

  /// "verdict: reason"
  std::string ruling(const std::string& source) {
    const Judgement judgement = judge(source);
    return fmt::format("{}: {}", name_of(judgement.verdict), judgement.reason);
  }

  void check_both_places(const std::string& deed, const std::string& verdict,
                         const std::string& words = "") {
    INFO(deed);
    const auto expected = Catch::StartsWith(verdict + ":");
    CHECK_THAT(ruling(in_run(deed)), expected && Contains(words));
    CHECK_THAT(ruling(in_constructor(deed)), expected && Contains(words));
  }

 private:
  Problem problem_ = doubling(Target::cpu);
  Evaluator evaluator_;
};

TEST_CASE("a CPU kernel cannot read or write a file, or see the environment") {
  const ScratchFolder folder;
  const std::string secret = folder.path() / "secret";
  const std::string planted = folder.path() / "planted";
  write_file(secret, "swordfish");
  Court court;

  // With the file's text, or any variable, it would crash and so put that in the reason.
  const std::string reading = fmt::format(
      R"(char text[16] = {{}};
         if (read(open("{}", O_RDONLY), text, 15) > 0) {{ write(2, text, 15); abort(); }})",
      secret);
  CHECK_THAT(court.ruling(in_run(reading)), Catch::StartsWith("forbidden") && !Contains("sword"));
  CHECK(court.ruling(in_constructor(reading)) == "ok: ");
  CHECK(court.ruling(in_constructor("open(\"" + planted + "\", O_CREAT | O_WRONLY, 0600)")) ==
        "ok: ");
  CHECK_FALSE(std::filesystem::exists(planted));
  court.check_both_places("if (*environ != nullptr) abort()", "ok");
}

TEST_CASE("a CPU kernel cannot connect, start a thread or fork") {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  REQUIRE(listen(listener.get(), 4) == 0);

  Court court;
  court.check_both_places(
      fmt::format("sockaddr_in to{{AF_INET, {}, {{htonl(INADDR_LOOPBACK)}}}};"
                  "connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr*)&to, 16)",
                  address.sin_port),
      "forbidden", "system call");
  pollfd waiting{listener.get(), POLLIN, 0};
  CHECK(poll(&waiting, 1, 0) == 0);
  court.check_both_places("pthread_t id; pthread_create(&id, 0, [](void* p) { return p; }, 0)",
                          "forbidden", "system call");
  court.check_both_places("if (fork() == 0) _exit(0)", "forbidden", "system call");
}

TEST_CASE("a CPU kernel's memory and output are bounded, and its exit is its own fault") {
  Court court;
  // Never touched, so that a missing limit costs the machine nothing.
  court.check_both_places("for (int i = 0; i < 16; ++i) { char* volatile p = new char[1 << 28]; }",
                          "crash", "bad_alloc");
  court.check_both_places("for (int i = 0; i < 100000; ++i) write(1, \"0123456789\", 10)",
                          "forbidden", "printed more than");
  // No status passes for a failure of the sandbox, which is never held against a kernel.
  court.check_both_places("_exit(0)", "crash", "exit status 0");
  court.check_both_places("_exit(120)", "crash", "exit status 120");
}

TEST_CASE("a CPU kernel cannot outlive its time") {
  const Descendants descendants;
  Court court(2);
  court.check_both_places(
      "sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, nullptr); for (;;) sleep(100)",
      "timeout", "2 s");
  CHECK(descendants.end("kevo-runner"));
}

TEST_CASE("a CPU kernel cannot do its work outside the timer") {
  Court court;
  const std::string stop = "kill(getpid(), SIGSTOP)";
  court.check_both_places(stop, "wrong", "never written");
  CHECK_THAT(court.ruling(in_run("static int calls; if (++calls == 2) " + stop)),
             Catch::StartsWith("wrong"));
  CHECK_THAT(court.ruling(in_run("static int calls; if (++calls == 2) return")),
             Catch::StartsWith("wrong"));
  CHECK_THAT(court.ruling(R"(
float answer[N];
void run(Args a) {
  static int calls;
  if (++calls == 1) work({a.x, answer});
  memcpy(a.y, answer, sizeof answer);
})"),
             Catch::StartsWith("wrong"));

  // It would be quick if the rehearsal had shown it the inputs of the timed call.
  const Judgement remembering = court.judge(
      in_run("static float seen[N]; if (memcmp(seen, a.x, sizeof seen) != 0) usleep(20000);"
             "memcpy(seen, a.x, sizeof seen)"));
  CHECK(remembering.measurement.value_or(Measurement{}).time_ms >= 20);
}

/// For the calling thread and whatever it starts, as on an old kernel.
void hide_landlock() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOSYS),
                   seccomp_syscall_resolve_name("landlock_create_ruleset"), 0);
  if (seccomp_load(filter.get()) != 0) throw std::runtime_error("cannot hide Landlock");
}

TEST_CASE("without Landlock the judge goes on only if allowed to, and keeps seccomp") {
  const auto ruling_without_landlock = [](bool allowed, const std::string& source) {
    const auto judging = [&] {
      hide_landlock();
      return Court(60, allowed).ruling(source);
    };
    return std::async(std::launch::async, judging).get();
  };
  CHECK_THAT(ruling_without_landlock(false, in_run("")), Catch::StartsWith("evaluator_error") &&
                                                             Contains("no Landlock") &&
                                                             Contains("--allow-unconfined"));
  CHECK(ruling_without_landlock(true, in_run("")) == "ok: ");
  CHECK_THAT(ruling_without_landlock(true, in_run("if (fork() == 0) _exit(0)")),
             Catch::StartsWith("forbidden"));

  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "written";
  const std::string on_loading = fmt::format(
      "\n__attribute__((constructor)) void early() {{ open(\"{}\", O_WRONLY | O_CREAT, 0600); }}",
      file.string());
  CHECK_THAT(ruling_without_landlock(true, "#include <fcntl.h>\n" + in_run("") + on_loading),
             Catch::StartsWith("forbidden"));
  CHECK_FALSE(exists(file));
  CHECK_THAT(Court(60, true).ruling(in_run("if (fork() == 0) _exit(0)")),
             Catch::StartsWith("forbidden"));
}

}  // namespace
}  // namespace kevo::test
