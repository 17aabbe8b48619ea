#include <catch2/catch.hpp>
#include <csignal>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

void wait_for_words(Process& process, const std::string& words) {
  wait_until("it says " + words, [&] {
    if (!process.running()) throw Error("it ended: " + process.err());
    return process.err().find(words) != std::string::npos;
  });
}

TEST_CASE_METHOD(Home, "ping and stop never start a daemon") {
  CHECK(kevo({"ping"}).status == 1);
  CHECK(json({"stop"}).at("stopped") == false);
  CHECK_FALSE(fs::exists(home));
}

TEST_CASE_METHOD(Home, "concurrent commands share a daemon that ends with the last") {
  std::vector<std::unique_ptr<Process>> commands(8);
  for (auto& command : commands) command = start("kevo", {"status"});
  for (auto& command : commands) {
    const Outcome outcome = command->wait();
    INFO(outcome.err);
    CHECK(outcome.status == 0);
  }
  CHECK(json({"status"}).at("mode") == "on_demand");
  CHECK(kevo({"ping"}).status == 1);
  CHECK_FALSE(fs::exists(home / "kevod.sock"));
}

TEST_CASE_METHOD(Home, "a KEVO_HOME longer than a socket address works") {
  home = scratch.path() / std::string(200, 'h');
  const auto service = start_service();
  CHECK(json({"status"}).at("pid") == service->pid());
  CHECK(json({"stop"}).at("stopped") == true);
  CHECK(service->wait().status == 0);
}

TEST_CASE_METHOD(Home, "without KEVO_HOME the XDG folders serve") {
  Process status({"KEVO_HOME=", "XDG_STATE_HOME=" + home.string(),
                  "XDG_CONFIG_HOME=" + home.string(), bin_dir() / "kevo", "status", "--json"});
  CHECK(Json::parse(status.wait().out).at("archive") == (home / "kevo/archive").string());
}

TEST_CASE_METHOD(Home, "a second daemon on one archive is refused") {
  const auto first = start_service();
  const Outcome second = start("kevod")->wait();
  CHECK(second.status == 1);
  CHECK_THAT(second.err, Contains("already using the archive") && Contains("kevo stop"));
  CHECK(json({"ping"}).at("pid") == first->pid());
}

TEST_CASE_METHOD(Home, "SIGTERM does not wait for a kernel that never ends") {
  configure("[judge]\nrun_seconds = 3600\n");
  const std::string endless = twice_kernel("for (;;) *(volatile float*)a.y = 0;");
  const std::string id = json({"submit", problem, file("endless.cpp", endless)}).at("id");
  const auto service = start_service();
  // A request has its own threads, so it is answered while the search is stuck.
  CHECK(kevo({"check", problem, file("broken.cpp", "nonsense")}).status == 1);

  service->signal(SIGTERM);
  CHECK(service->wait().status == 0);
  CHECK(json({"show", id}).at("verdict").is_null());
}

TEST_CASE_METHOD(Home, "a service takes over a run, and Ctrl-C ends that with a champion") {
  const auto run = start("kevo", {"run", problem});
  wait_for_words(*run, "tune knobs");
  const auto service = start_service();
  wait_until("the run is with the service", [&] {
    const std::string said = run->err();
    return said.find("to beat") != said.rfind("to beat");
  });
  wait_until("a kernel is judged", [&] { return !json({"list", "twice", "--fastest"}).empty(); });

  run->signal(SIGINT);
  const Outcome outcome = run->wait();
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Contains("against the plain reference"));
  CHECK(json({"status"}).at("problems").at(0).at("state") == "searching");
}

TEST_CASE_METHOD(Home, "the judge's own failure is retried, shown, and not held against a kernel") {
  copy_programs();
  const auto service = start_service();
  json({"run", problem, "--until-idle"});
  fs::rename(programs / "kevo-runner", programs / "mislaid");

  const std::string id =
      json({"submit", "twice", file("k.cpp", twice_kernel(right_body))}).at("id");
  const Outcome run = kevo({"run", "twice", "--until-idle"});
  CHECK_THAT(run.err, Contains("which is set aside"));
  CHECK_THAT(kevo({"status"}).out, Contains("1 kernel set aside"));
  CHECK(json({"show", id}).at("verdict").is_null());

  fs::rename(programs / "mislaid", programs / "kevo-runner");
  json({"resume", "twice"});
  wait_until("it is judged", [&] { return json({"show", id}).at("verdict") == "ok"; });
  CHECK(json({"status"}).at("problems").at(0).at("trouble").empty());
}

TEST_CASE_METHOD(Home, "a paused problem waits, across a restart, until it is resumed") {
  json({"add", problem});
  json({"pause", "twice"});
  const auto service = start_service();
  const std::string id =
      json({"submit", "twice", file("k.cpp", twice_kernel(right_body))}).at("id");
  json({"devices", "cpu"});
  CHECK(json({"status"}).at("problems").at(0).at("state") == "paused");
  CHECK(json({"show", id}).at("verdict").is_null());

  json({"resume"});
  wait_until("it is judged", [&] { return json({"show", id}).at("verdict") == "ok"; });
}

}  // namespace
}  // namespace kevo::test
