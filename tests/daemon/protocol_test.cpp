#include <unistd.h>

#include <catch2/catch.hpp>
#include <random>

#include "daemon/protocol/message.hpp"
#include "daemon/protocol/socket.hpp"
#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

struct Connected : Home {
  std::unique_ptr<Process> service = start_service();
  control::Channel channel = connect();

  control::Channel connect() const {
    return control::Channel(control::connect_to(home / "kevod.sock"));
  }

  static Json answer_on(control::Channel& channel) {
    return Json::parse(channel.receive(std::chrono::minutes(2)).value());
  }

  Json say(const std::string& line) {
    channel.send(line + '\n');
    return answer_on(channel);
  }

  std::string refusal_of(const std::string& line) { return say(line).at("error"); }
};

TEST_CASE_METHOD(Connected, "an answer carries the version and the request's tag") {
  const Json answer = say(R"({"version": 1, "command": "ping", "tag": "mine"})");
  CHECK(answer.at("version") == 1);
  CHECK(answer.at("tag") == "mine");
  CHECK(answer.at("result").at("mode") == "service");
}

TEST_CASE_METHOD(Connected, "a bad request is refused and the connection goes on") {
  CHECK_THAT(refusal_of("\xff not JSON"), Contains("one JSON object"));
  CHECK_THAT(refusal_of("[1]"), Contains("one JSON object"));
  CHECK_THAT(refusal_of(R"({"command": "ping"})"), Contains("version 1"));
  CHECK_THAT(refusal_of(R"({"version": 2, "command": "ping"})"), Contains("version 1"));
  CHECK_THAT(refusal_of(R"({"version": 1})"), Contains("malformed"));
  CHECK_THAT(refusal_of(R"({"version": 1, "command": "fly"})"), Contains("no request 'fly'"));
  CHECK_THAT(refusal_of(R"({"version": 1, "command": "best", "problem": 5})"),
             Contains("malformed"));
  CHECK_THAT(refusal_of(R"({"version": 1, "command": "run", "problems": []})"),
             Contains("no problem"));
  CHECK_THAT(refusal_of(std::string(1'000'000, '[')), Contains("nests over"));
  std::string objects = R"({"version": 1, "command": "ping", "more": [{})";
  for (int i = 0; i < 1'000'000; ++i) objects += ",{}";
  CHECK_THAT(refusal_of(objects + "]}"), Contains("values"));
  CHECK(say(R"({"version": 1, "command": "status"})").at("result").at("problems").empty());
}

TEST_CASE_METHOD(Connected, "an oversized request is refused and its client dropped") {
  channel.send(std::string(control::max_request_bytes + 1, 'x'));
  CHECK_THAT(answer_on(channel).at("error"), Contains("over 64 MB"));
  CHECK_FALSE(channel.receive(std::chrono::minutes(2)));
  CHECK(channel.closed());
  CHECK(kevo({"ping"}).status == 0);
}

TEST_CASE_METHOD(Connected, "a client that stalls holds up none of a hundred others") {
  channel.send(R"({"version": 1, "comm)");
  std::vector<control::Channel> others;
  for (int i = 0; i < 100; ++i) {
    others.push_back(connect());
    others.back().send(control::encode({{"command", "status"}, {"tag", i}}));
  }
  for (int i = 0; i < 100; ++i) CHECK(answer_on(others[i]).at("tag") == i);
  CHECK_THAT(answer_on(channel).at("error"), Contains("stops short"));
  CHECK_FALSE(channel.receive(std::chrono::minutes(2)));
  CHECK(channel.closed());
  others[0].send(control::encode({{"command", "ping"}}));  // one that is only idle may stay
  CHECK(answer_on(others[0]).contains("result"));
}

TEST_CASE_METHOD(Connected, "a client that reads no answers does not hold up the search") {
  const std::string request =
      control::encode({{"command", "ping"}, {"tag", std::string(1 << 20, 'x')}});
  for (int i = 0; i < 80; ++i) channel.send(request);
  CHECK_FALSE(json({"run", problem, "--until-idle"}).at("problems").at(0).at("best").is_null());
  int answers = 0;
  while (channel.receive(std::chrono::minutes(2))) ++answers;
  CHECK(channel.closed());
  CHECK(answers < 80);
}

TEST_CASE_METHOD(Connected, "one client too many is told so, and gets in once another has left") {
  std::vector<control::Channel> others;
  for (int i = 1; i < 512; ++i) others.push_back(connect());
  CHECK_THAT(kevo({"ping"}).err, Contains("512 clients"));
  others.clear();
  wait_until("there is room", [&] { return kevo({"ping"}).status == 0; });
}

TEST_CASE_METHOD(Connected, "requests with members of any kind each get one answer") {
  json({"add", problem});
  const Json commands{"status", "best", "list",    "show",    "ideas", "islands", "pause",
                      "ask",    "tell", "lineage", "suggest", "add",   "devices", "export"};
  const Json members{"problem", "problems", "id",    "limit",  "after",
                     "fastest", "idea",     "reply", "targets"};
  const Json values = Json::parse(R"([null, true, -1, 1e300, 18446744073709551615, "", "twice",
      "\u0000\u001b[2J", "ffff", [], ["twice"], [[]], [7], {}, {"files": {}}, {"folder": 1, "files": 2},
      {"folder": "f", "files": {"problem.toml": "name = ["}}])");
  std::mt19937 random(1);
  const auto any_of = [&](const Json& list) { return list[random() % list.size()]; };
  for (int tag = 0; tag < 500; ++tag) {
    Json request{{"version", 1},
                 {"tag", tag},
                 {"command", any_of(commands)},
                 {"problem", "twice"},
                 {"targets", {"cpu"}}};
    for (int i = 0; i < tag % 4; ++i) request[any_of(members).get<std::string>()] = any_of(values);
    INFO(request.dump());
    Json answer = say(request.dump());
    while (answer.contains("event")) answer = answer_on(channel);
    REQUIRE(answer.at("tag") == tag);
    REQUIRE(answer.contains("result") != answer.contains("error"));
  }
}

TEST_CASE_METHOD(Connected, "another user is turned away even if the socket's mode lets it in") {
  if (geteuid() != 0) return mark_skipped("only root can become another user");
  using std::filesystem::perms;
  for (const auto& path : {scratch.path(), home, home / "kevod.sock"})
    permissions(path, perms::all);

  constexpr uid_t nobody = 65534;
  REQUIRE(seteuid(nobody) == 0);
  control::Channel stranger = connect();
  REQUIRE(seteuid(0) == 0);
  stranger.send(control::encode({{"command", "stop"}}));
  CHECK_THAT(answer_on(stranger).at("error"), Contains("another user's"));
  CHECK(kevo({"ping"}).status == 0);
}

TEST_CASE_METHOD(Connected, "the socket and its folder are the owner's alone") {
  using std::filesystem::perms;
  CHECK(status(home / "kevod.sock").permissions() == (perms::owner_read | perms::owner_write));
  CHECK(status(home).permissions() == perms::owner_all);
}

}  // namespace
}  // namespace kevo::test
