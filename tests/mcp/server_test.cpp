// The protocol, with tools that need no kevod.
#include "cli/mcp/server.hpp"

#include <catch2/catch.hpp>
#include <thread>

#include "tests/daemon/driver/process.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

Json request(const Json& id, const std::string& method, const Json& params = Json::object()) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}};
}

Json tool_call(const Json& id, const std::string& name) {
  return request(id, "tools/call", {{"name", name}});
}

Json stateless(Json message, const std::string& revision = "2026-07-28") {
  message["params"]["_meta"] = {{"io.modelcontextprotocol/protocolVersion", revision},
                                {"io.modelcontextprotocol/clientInfo", {{"name", "later"}}},
                                {"io.modelcontextprotocol/clientCapabilities", Json::object()}};
  return message;
}

/// `who` names the client, `fail` throws, and `wait` takes until it is released or cancelled.
class Conversation {
 public:
  Json initialize(const std::string& revision = "2025-11-25") {
    return ask(request(0, "initialize",
                       {{"protocolVersion", revision}, {"clientInfo", {{"name", "earlier"}}}}));
  }
  void send(const Json& message) { server.receive(to_text(message) + '\n'); }
  Json ask(const Json& message) { return ask_text(to_text(message)); }
  Json ask_text(const std::string& line) {
    server.receive(line + '\n');
    return next();
  }
  Json next() {
    wait_until("the server writes", [&] { return unread() > 0; });
    const std::lock_guard lock(mutex_);
    return Json::parse(lines_[read_++]);
  }
  std::size_t unread() {
    const std::lock_guard lock(mutex_);
    return lines_.size() - read_;
  }

 private:
  mcp::ToolAnswer call(const mcp::Call& call) const {
    if (call.tool == "fail") throw Error("it broke\nbadly");
    while (call.tool == "wait" && !released) {
      call.progress("waiting");
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return {call.client};
  }

  std::mutex mutex_;
  std::vector<std::string> lines_;
  std::size_t read_ = 0;

 public:
  std::atomic<bool> released = false;
  mcp::Server server{
      {.version = "1",
       .list = [] { return Json::parse(R"([{"name":"who"},{"name":"fail"},{"name":"wait"}])"); },
       .call = [this](const mcp::Call& made) { return call(made); }},
      [this](const std::string& line) {
        const std::lock_guard lock(mutex_);
        lines_.push_back(line);
      }};
};

TEST_CASE("the MCP server speaks each revision, and names its own to a client with another") {
  Conversation talk;
  CHECK(talk.ask(request(1, "ping"))["result"] == Json::object());
  CHECK(talk.ask(request(1, "tools/list"))["error"]["code"] == -32602);

  const Json refused = talk.ask(stateless(request(1, "server/discover"), "2099-01-01"))["error"];
  CHECK(refused["code"] == -32022);
  CHECK(refused["data"] == Json::parse(R"({"supported":["2026-07-28"],"requested":"2099-01-01"})"));
  Json result = talk.ask(stateless(tool_call("a", "who")))["result"];
  CHECK(result["resultType"] == "complete");
  CHECK(result["content"][0]["text"] == "later");

  for (const char* revision : {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}) {
    CHECK(talk.initialize(revision)["result"]["protocolVersion"] == revision);
  }
  CHECK(talk.initialize("1999-01-01")["result"]["protocolVersion"] == "2025-11-25");
  CHECK(talk.ask(tool_call(2, "who"))["result"] ==
        Json::parse(R"({"content":[{"type":"text","text":"earlier"}],"isError":false})"));
}

TEST_CASE("a bad MCP message gets a short error with its id, and the next is served") {
  Conversation talk;
  talk.initialize();
  // The id comes last, as TypeScript's clients write it.
  const auto with = [](const std::string& params) {
    return R"({"method":"tools/call","params":)" + params + R"(,"jsonrpc":"2.0","id":7})";
  };
  const std::string huge(mcp::max_message_bytes, 'x');
  const std::vector<std::tuple<std::string, Json, int, std::string>> cases{
      {"hello", nullptr, -32700, "not one line of JSON"},
      {"[]", nullptr, -32600, "a request needs"},
      {R"({"jsonrpc":"2.0","id":null,"method":"ping"})", nullptr, -32600, "a request needs"},
      {R"({"id":7,"method":"ping"})", 7, -32600, "a request needs"},
      {to_text(request(7, "resources/list")), 7, -32601, "resources/list"},
      {with("3"), 7, -32602, "params must be an object"},
      {with(R"({"name":"wat"})"), 7, -32602, "there is no tool 'wat'"},
      {with(R"({"name":")" + huge.substr(0, 9999) + R"("})"), 7, -32602, "who, fail, wait"},
      {with(R"({"name":"who","arguments":[]})"), 7, -32602, "arguments must be an object"},
      {with(R"({"a":"\ud800 \" } \\"})"), 7, -32700, "UTF-8"},
      {with(std::string(100'000, '[') + std::string(100'000, ']')), 7, -32700, "nests over 32"},
      {with(R"({"a":")" + huge + R"("})"), 7, -32700, "over 8 MiB"}};
  for (const auto& [line, id, code, words] : cases) {
    INFO(line.substr(0, 100));
    const Json response = talk.ask_text(line);
    CHECK(response["id"] == id);
    CHECK(response["error"]["code"] == code);
    CHECK_THAT(response["error"]["message"].get<std::string>(), Contains(words));
    CHECK(to_text(response).size() < 300);
  }
  CHECK(talk.ask(tool_call(8, "fail"))["result"] ==
        Json::parse(R"({"content":[{"type":"text","text":"it broke\nbadly"}],"isError":true})"));

  // Blank lines, notifications and responses get no answer. A BOM and a CR do no harm.
  talk.server.receive(
      "\r\n"
      R"({"jsonrpc":"2.0","method":"nonsense"})"
      "\n");
  talk.send({{"jsonrpc", "2.0"}, {"id", 1}, {"result", 1}});
  CHECK(talk.ask_text("\xEF\xBB\xBF" + to_text(request(9, "ping")) + '\r')["id"] == 9);
}

TEST_CASE("MCP calls run side by side, tell their progress, and can be cancelled") {
  Conversation talk;
  talk.initialize();
  Json slow = tool_call("slow", "wait");
  slow["params"]["_meta"]["progressToken"] = "t";
  CHECK(talk.ask(slow)["params"] ==
        Json::parse(R"({"progressToken":"t","progress":1,"message":"waiting"})"));
  CHECK(talk.ask(tool_call(1, "who"))["id"] == 1);
  CHECK(talk.ask(tool_call("slow", "who"))["error"]["code"] == -32600);
  talk.send({{"jsonrpc", "2.0"},
             {"method", "notifications/cancelled"},
             {"params", {{"requestId", "slow"}}}});
  talk.server.wait();
  CHECK(talk.unread() == 0);

  for (std::size_t id = 0; id < mcp::max_open_requests; ++id) talk.send(tool_call(id, "wait"));
  CHECK(talk.ask(tool_call("one more", "who"))["error"]["code"] == -32603);
  talk.released = true;
  talk.server.wait();
  CHECK(talk.unread() == mcp::max_open_requests);
}

TEST_CASE("a batch of MCP messages gets one list of responses") {
  Conversation talk;
  talk.initialize("2025-03-26");
  const Json notification{{"jsonrpc", "2.0"}, {"method", "notifications/initialized"}};
  talk.send(Json::array({notification}));
  const Json responses =
      talk.ask(Json::array({request(1, "ping"), notification, tool_call(2, "who")}));
  REQUIRE(responses.size() == 2);
  CHECK(responses[0]["id"] == 1);
  CHECK(responses[1]["id"] == 2);
}

}  // namespace
}  // namespace kevo::test
