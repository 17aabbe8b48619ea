#include <catch2/catch.hpp>

#include "daemon/protocol/channel.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/socket.hpp"
#include "evo/vocabulary/json_codec.hpp"
#include "tests/daemon/driver/home.hpp"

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
  CHECK(say(R"({"version": 1, "command": "status"})").at("result").at("problems").empty());
}

TEST_CASE_METHOD(Connected, "an oversized request is refused and its client dropped") {
  channel.send(std::string(control::max_request_bytes + 1, 'x'));
  CHECK_THAT(answer_on(channel).at("error"), Contains("over 16 MB"));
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
  CHECK(say(R"(and": "ping"})").contains("result"));
}

TEST_CASE_METHOD(Connected, "the socket and its folder are the owner's alone") {
  using std::filesystem::perms;
  CHECK(status(home / "kevod.sock").permissions() == (perms::owner_read | perms::owner_write));
  CHECK(status(home).permissions() == perms::owner_all);
}

}  // namespace
}  // namespace kevo::test
