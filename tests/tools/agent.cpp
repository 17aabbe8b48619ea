#include "tests/tools/agent.hpp"

#include "daemon/protocol/message.hpp"

namespace kevo::test {

Agent::Agent(const Home& home, std::vector<std::string> problems)
    : caller{.problems = std::move(problems), .by = {.model = "tester"}},
      daemon_(home.start("kevod", {"--on-demand"})) {
  wait_until("kevod is ready", [&] { return !daemon_->err().empty(); });
  channel_.emplace(control::connect_to(home.home / "kevod.sock"));
  request("ping", Json::object());
}

Agent::~Agent() {
  channel_.reset();
  daemon_->wait();
}

Json Agent::request(const std::string& command, Json members) {
  members["command"] = command;
  channel_->send(control::encode(std::move(members)));
  for (;;) {
    const Json line = control::decode(channel_->receive(std::chrono::minutes(10)).value());
    if (line.contains("error")) throw Error(line.at("error").get<std::string>());
    if (line.contains("result")) return line.at("result");
    progress += line.at("event").at("text").get<std::string>() + '\n';
  }
}

api::ToolResult Agent::call_with_text(const std::string& tool, const std::string& arguments) {
  return request("call_tool", api::ToolCall{tool, arguments, caller.problems, caller.by})
      .get<api::ToolResult>();
}

Json edit(const std::string& search, const std::string& replace) {
  return Json::array({{{"search", search}, {"replace", replace}}});
}

}  // namespace kevo::test
