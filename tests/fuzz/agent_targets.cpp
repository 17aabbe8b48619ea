#include "cli/mcp/server.hpp"
#include "daemon/agents/text_form.hpp"
#include "daemon/models/coding_agents/transcript.hpp"
#include "daemon/tools/arguments.hpp"
#include "tests/fuzz/targets.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

std::vector<std::string> served(std::string_view input) {
  std::vector<std::string> lines;
  mcp::Server server(
      {.list = [] { return Json::parse(R"([{"name": "echo"}])"); },
       .call = [](const mcp::Call& call) { return mcp::ToolAnswer{to_text(call.arguments)}; }},
      [&](const std::string& line) { lines.push_back(line); });
  server.receive(input);
  server.wait();
  return lines;
}

void check_rpc_response(const Json& response) {
  require(response.at("jsonrpc") == "2.0" && response.contains("id"), "a response has an id");
  require(response.contains("result") != response.contains("error"), "it has a result or an error");
  if (!response.contains("error")) return;
  require(response["error"].at("code") != -32603 || contains(to_text(response), "under way"),
          "no message causes an internal error");
  require(response["error"].at("message").get<std::string>().size() < 300, "an error is short");
}

auto lines_read(std::string_view input, std::size_t piece) {
  mcp::MessageReader reader;
  std::vector<std::pair<std::string, std::string>> lines;
  for (std::size_t at = 0; at < input.size(); at += piece) {
    for (const mcp::Line& line : reader.feed(input.substr(at, piece))) {
      lines.emplace_back(to_text(line.message), line.fault);
    }
  }
  return lines;
}

/// One of each kind.
const tools::Parameters& parameters() {
  using tools::Kind;
  static const tools::Parameters all{{.name = "source", .max = 1000},
                                     {.name = "kernel", .required = true},
                                     {.name = "stage", .choices = {"screen", "quick"}},
                                     {.name = "case", .kind = Kind::integer, .max = 31},
                                     {.name = "assembly", .kind = Kind::flag},
                                     {.name = "knobs", .kind = Kind::knobs, .max = 4},
                                     {.name = "edits", .kind = Kind::edits, .max = 4}};
  return all;
}

}  // namespace

void fuzz_arguments(std::string_view input) try {
  const tools::Arguments read = tools::read_arguments(parameters(), input);
  // Each getter throws for a value of another kind.
  require(read.has("kernel") && read.text("source").size() <= 1000, "texts keep their rules");
  const std::string stage = read.get<std::string>("stage", "quick");
  require(stage == "screen" || stage == "quick", "a choice is one of those offered");
  require(read.integer("case", 0) >= 0 && read.integer("case", 0) <= 31, "an integer is in range");
  require(read.get<KnobValues>("knobs").size() <= 4 &&
              read.get<std::vector<tools::Edit>>("edits").size() <= 4,
          "lists are bounded");
  require(read.get<bool>("assembly") == (Json::parse(input).value("assembly", Json()) == true),
          "a flag is as it was given");
} catch (const Error& error) {
  require(std::string_view(error.what()).size() < 300, "an error is short");
}

void fuzz_calls(std::string_view input) {
  static const agents::ToolList offered{
      {.name = "evaluate", .schema = tools::schema_of(parameters())}};
  for (const AgentCall& call : agents::read_calls(input, offered).calls) {
    require(call.is_error == call.result.has_value(), "only a malformed call has a result");
    require(call.result.value_or("").size() < 400, "an error is short");
    require(call.is_error || call.tool == "evaluate", "a call names a tool");
    require(Json::parse(call.arguments).is_object(), "arguments are an object");
    require(agents::call_text(call).starts_with("CALL "), "a call can be shown");
    fuzz_arguments(call.arguments);
  }
}

void fuzz_mcp(std::string_view input) {
  require(lines_read(input, input.size()) == lines_read(input, 1 + input.size() % 7),
          "it does not matter where the pipe cuts the bytes");
  const std::string ping = R"({"jsonrpc":"2.0","id":"the last","method":"ping"})";
  bool pinged = false;
  for (const std::string& line : served(std::string(input) + '\n' + ping + '\n')) {
    require(line.find('\n') == line.size() - 1, "a message is one line");
    const Json message = Json::parse(line);
    for (const Json& response : message.is_array() ? message : Json::array({message})) {
      check_rpc_response(response);
      pinged = pinged || response["id"] == "the last";
    }
  }
  require(pinged, "the server goes on after anything");
}

void fuzz_transcript(std::string_view input) {
  for (const CodingAgent agent : {CodingAgent::claude_code, CodingAgent::codex}) {
    models::Transcript whole(agent);
    models::Transcript halves(agent);
    whole.read(input);
    halves.read(input.substr(0, input.size() / 2));
    halves.read(input);
    const models::Outcome outcome = whole.outcome().value_or(models::Outcome{});
    require(whole.tool_calls() == halves.tool_calls() &&
                outcome.text == halves.outcome().value_or(models::Outcome{}).text,
            "it does not matter when the output is read");
    require(outcome.result == models::Result::complete || outcome.text.empty(),
            "a failure has no text");
    require(outcome.retry_after_ms >= 0, "no wait is negative");
  }
}

}  // namespace kevo::test
