#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <fstream>

#include "tests/models/pool_fixture.hpp"
#include "util/files.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

ModelSettings command(std::vector<std::string> arguments) {
  ModelSettings model = model_at("", Api::command);
  model.command = std::move(arguments);
  return model;
}

std::string first_line_of(const std::filesystem::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

/// A command that starts a child, whose fate can be followed.
class Family {
 public:
  ModelSettings model(const std::string& then) const {
    return command({"sh", "-c", "sleep 600 & echo $! > \"$0\"; " + then, pid_file().string()});
  }
  bool child_starts() const {
    return eventually([this] { return !first_line_of(pid_file()).empty(); });
  }
  bool child_is_dead() const {
    const std::string state = first_line_of("/proc/" + first_line_of(pid_file()) + "/stat");
    return state.empty() || state.find(") Z ") != std::string::npos;
  }
  bool child_dies() const {
    return eventually([this] { return child_is_dead(); });
  }

 private:
  std::filesystem::path pid_file() const { return folder_.path() / "pid"; }

  ScratchFolder folder_;
};

TEST_CASE("a command reads the prompt and writes the reply") {
  Pool pool({command({"cat"})});
  const std::string request(300'000, 'x');
  pool.send("m", request);
  const Reply reply = pool.reply();
  CHECK((reply.text == "stable\n\n" + request));
  CHECK(reply.output_tokens == 300'008);
}

TEST_CASE("a command's arguments meet no shell and it need not read the prompt") {
  Pool pool({command({"echo", "$HOME; *"})});
  pool.send("m", std::string(300'000, 'x'));
  CHECK(pool.reply().text == "$HOME; *\n");
}

TEST_CASE("a command gets its own key but no other and no stray descriptor") {
  const Variable own("KEVO_TEST_OWN", "made-up-own-key");
  const Variable foreign("KEVO_TEST_FOREIGN", "made-up-foreign-key");
  const Variable plain("KEVO_TEST_PLAIN", "plain");
  const int stray = open("/dev/null", O_RDONLY);
  ModelSettings model = command({"sh", "-c",
                                 "echo $KEVO_TEST_OWN,$KEVO_TEST_FOREIGN,$KEVO_TEST_PLAIN; "
                                 "if [ -e /proc/$$/fd/$0 ]; then echo leaked; fi",
                                 std::to_string(stray)});
  model.key_env = "KEVO_TEST_OWN";
  Pool pool({model, {.name = "other", .url = "unused", .key_env = "KEVO_TEST_FOREIGN"}});
  fcntl(stray, F_SETFD, 0);
  pool.send();
  CHECK(pool.reply().text == "[key],,plain\n");
  close(stray);
}

TEST_CASE("a failing command is tried three times and quoted") {
  const auto [script, detail] = GENERATE(table<std::string, std::string>({
      {"echo half; echo 'log in first' >&2; exit 3", "the command exited with 3: log in first"},
      {"kill -s KILL $$", "the command died of signal 9"},
      {"true", "the command wrote nothing"},
  }));
  Pool pool({command({"sh", "-c", script})});
  pool.send();
  REQUIRE(pool.advance_until(second, [&] { return pool.replies() == 1; }));
  const Reply reply = pool.reply();
  CHECK(reply.ending == Ending::failed);
  CHECK(reply.detail == detail);
  CHECK(reply.usd == Approx(3 * reservation_usd));
}

TEST_CASE("a missing program pauses its model") {
  Pool pool({command({"/nonexistent/agent"})});
  pool.send();
  CHECK_THAT(pool.trouble(), Contains("cannot run /nonexistent/agent"));
  CHECK_FALSE(pool.status().available);
}

TEST_CASE("a command that writes without end is stopped") {
  Pool pool({command({"yes"})});
  pool.send();
  CHECK_THAT(pool.reply().detail, Contains("more than 16 MiB"));
}

TEST_CASE("a command's children end when it answers") {
  const Family family;
  Pool pool({family.model("echo done")});
  pool.send();
  CHECK(pool.reply().text == "done\n");
  CHECK(family.child_dies());
}

TEST_CASE("a command's children end at its deadline or with the pool") {
  const Family family;
  std::optional<Pool> pool(std::in_place, std::vector{family.model("wait")});
  pool->send();
  REQUIRE(family.child_starts());
  CHECK_FALSE(family.child_is_dead());
  if (GENERATE(true, false)) {
    pool->advance(24 * hour);
    CHECK_THAT(pool->reply().detail, Contains("deadline_seconds"));
  } else {
    pool.reset();
  }
  CHECK(family.child_dies());
}

TEST_CASE("a command's children end when its owner is killed outright") {
  const Family family;
  const pid_t owner = fork();
  if (owner == 0) {
    Pool pool({family.model("wait")});
    pool.send();
    sleep(600);
    _exit(1);
  }
  REQUIRE(owner > 0);
  CHECK(family.child_starts());
  CHECK_FALSE(family.child_is_dead());
  kill(owner, SIGKILL);
  waitpid(owner, nullptr, 0);
  CHECK(family.child_dies());
}

}  // namespace
}  // namespace kevo::test
