// Tool calls as each HTTP API streams them, and the request that then hands them back.
#include <catch2/catch.hpp>

#include "daemon/models/model_queue.hpp"
#include "daemon/models/wire/request.hpp"
#include "daemon/models/wire/response_reader.hpp"
#include "util/json_codec.hpp"

namespace kevo::models {
namespace {

Outcome streamed(Api api, const std::vector<std::string>& events) {
  ResponseReader reader(api, 200);
  for (const std::string& event : events) {
    const std::string bytes = "data: " + to_text(Json::parse(event)) + "\n\n";
    for (const char byte : bytes) reader.feed({&byte, 1});
  }
  return reader.finish();
}

/// The request for the turn after `count` turns like `outcome`, whose calls all got "R".
Json request_after(const ModelSettings& model, const Outcome& outcome, std::size_t count = 1) {
  Reply turn{.calls = outcome.calls, .native = outcome.native, .note = "N"};
  for (AgentCall& call : turn.calls) call.result = "R";
  const Dialogue dialogue{.turn = 2,
                          .tools = {{"evaluate", "Times it.", R"({"type": "object"})"}},
                          .turns = std::vector(count, turn)};
  const Prompt prompt{.id = "p1", .stable = "S", .request = "Q"};
  return Json::parse(make_request(model, "", prompt, 99, dialogue).body);
}

TEST_CASE("Anthropic gets its thinking back unchanged, and the cache follows the conversation") {
  const Outcome outcome = streamed(
      Api::anthropic,
      {R"({"type": "message_start", "message": {"usage": {"input_tokens": 5}}})",
       R"({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": "", "signature": ""}})",
       R"({"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "sig"}})",
       R"({"type": "content_block_start", "index": 1, "content_block": {"type": "redacted_thinking", "data": "xyz"}})",
       R"({"type": "content_block_start", "index": 2, "content_block": {"type": "text", "text": ""}})",
       R"({"type": "content_block_start", "index": 3, "content_block": {"type": "tool_use", "id": "a", "name": "evaluate", "input": {}}})",
       R"({"type": "content_block_delta", "index": 3, "delta": {"type": "input_json_delta", "partial_json": "{\"case"}})",
       R"({"type": "content_block_delta", "index": 3, "delta": {"type": "input_json_delta", "partial_json": "\": 2}"}})",
       R"({"type": "content_block_start", "index": 4, "content_block": {"type": "tool_use", "id": "b", "name": "evaluate", "input": {}}})",
       R"({"type": "content_block_delta", "index": 4, "delta": {"type": "input_json_delta", "partial_json": "{broken"}})",
       R"({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}})"});
  REQUIRE(outcome.result == Result::complete);
  REQUIRE(outcome.calls.size() == 2);
  CHECK(outcome.calls[0].arguments == R"({"case": 2})");
  CHECK(outcome.calls[1].arguments == "{broken");

  const Json body = request_after({.api = Api::anthropic}, outcome);
  CHECK(
      body.at("tools") ==
      R"([{"name": "evaluate", "description": "Times it.", "input_schema": {"type": "object"}}])"_json);
  CHECK(body.at("messages") == R"([
    {"role": "user", "content": [{"type": "text", "text": "Q", "cache_control": {"type": "ephemeral"}}]},
    {"role": "assistant", "content": [
      {"type": "thinking", "thinking": "", "signature": "sig"},
      {"type": "redacted_thinking", "data": "xyz"},
      {"type": "tool_use", "id": "a", "name": "evaluate", "input": {"case": 2}},
      {"type": "tool_use", "id": "b", "name": "evaluate", "input": {}}]},
    {"role": "user", "content": [
      {"type": "tool_result", "tool_use_id": "a", "content": "R", "is_error": false},
      {"type": "tool_result", "tool_use_id": "b", "content": "R\n\nN", "is_error": false,
       "cache_control": {"type": "ephemeral"}}]}])"_json);

  // The API takes four marks at most.
  const Json later = request_after({.api = Api::anthropic}, outcome, 5).at("messages");
  for (std::size_t i = 0; i < later.size(); ++i) {
    CHECK(later[i].at("content").back().contains("cache_control") == (i == 8 || i == 10));
  }
}

TEST_CASE("Chat Completions joins the pieces of parallel calls and of their reasoning") {
  const Outcome outcome = streamed(
      Api::openai,
      {R"({"choices": [{"delta": {"reasoning_content": "Hm", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "H"}]}}]})",
       R"({"choices": [{"delta": {"reasoning_content": "m.", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "m", "signature": "sig"}]}}]})",
       R"({"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "evaluate", "arguments": "{\"case\""}}]}}]})",
       R"({"choices": [{"delta": {"tool_calls": [{"index": 1, "id": "b", "function": {"name": "evaluate", "arguments": "[[["}}]}}]})",
       R"({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": ":2}"}}]}}]})",
       R"({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]})"});
  REQUIRE(outcome.result == Result::complete);
  const Json body = request_after({}, outcome);
  CHECK(
      body.at("tools") ==
      R"([{"type": "function", "function": {"name": "evaluate", "description": "Times it.", "parameters": {"type": "object"}}}])"_json);
  CHECK(body.at("messages") == R"([
    {"role": "system", "content": "S"},
    {"role": "user", "content": "Q"},
    {"role": "assistant", "content": null, "reasoning_content": "Hmm.",
     "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Hm", "signature": "sig"}],
     "tool_calls": [
       {"id": "a", "type": "function", "function": {"name": "evaluate", "arguments": "{\"case\":2}"}},
       {"id": "b", "type": "function", "function": {"name": "evaluate", "arguments": "{}"}}]},
    {"role": "tool", "tool_call_id": "a", "content": "R"},
    {"role": "tool", "tool_call_id": "b", "content": "R\n\nN"}])"_json);
  CHECK(request_after({.mark_cache = true}, outcome).at("messages").back().at("content") ==
        R"([{"type": "text", "text": "R\n\nN", "cache_control": {"type": "ephemeral"}}])"_json);
}

TEST_CASE("Gemini's calls have no index, end with stop, and keep their signature") {
  const Outcome outcome = streamed(
      Api::openai,
      {R"({"choices": [{"delta": {"tool_calls": [{"id": "a", "extra_content": {"google": {"thought_signature": "sig"}}, "function": {"name": "one", "arguments": "{}"}}]}}]})",
       R"({"choices": [{"delta": {"tool_calls": [{"id": "", "function": {"name": "two", "arguments": ""}}]}, "finish_reason": "stop"}]})"});
  CHECK(request_after({}, outcome).at("messages").at(2).at("tool_calls") == R"([
    {"id": "a", "type": "function", "function": {"name": "one", "arguments": "{}"},
     "extra_content": {"google": {"thought_signature": "sig"}}},
    {"id": "call_1", "type": "function", "function": {"name": "two", "arguments": "{}"}}])"_json);
}

TEST_CASE("Responses gets every item back that it can read with nothing stored") {
  const Outcome outcome =
      streamed(Api::openai_responses,
               {
                   R"({"type": "response.completed", "response": {"status": "completed", "output": [
        {"type": "reasoning", "id": "rs_0", "summary": []},
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "enc"},
        {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "evaluate", "arguments": "{\"case\": 2}"}]}})"});
  const Json body = request_after({.api = Api::openai_responses}, outcome);
  CHECK(body.at("input") == R"([
    {"role": "user", "content": "Q"},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "enc"},
    {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "evaluate", "arguments": "{\"case\": 2}"},
    {"type": "function_call_output", "call_id": "a", "output": "R\n\nN"}])"_json);
  CHECK(
      body.at("tools") ==
      R"([{"type": "function", "name": "evaluate", "description": "Times it.", "parameters": {"type": "object"}, "strict": false}])"_json);
  CHECK(body.at("include") == R"(["reasoning.encrypted_content"])"_json);
  CHECK(body.at("store") == false);

  const Json marked = request_after({.api = Api::openai_responses, .mark_cache = true}, outcome);
  CHECK(marked.at("input").at(0).at("content").at(0).contains("prompt_cache_breakpoint"));
  CHECK(!marked.contains("prompt_cache_options"));
}

TEST_CASE("a call that is cut off is not made, and one nested without end does no harm") {
  const auto call_ending = [](const std::string& arguments, const char* reason) {
    const Json call{{"id", "a"}, {"function", {{"name", "evaluate"}, {"arguments", arguments}}}};
    const Json choice{{"delta", {{"tool_calls", Json::array({call})}}}, {"finish_reason", reason}};
    return streamed(Api::openai, {to_text(Json{{"choices", Json::array({choice})}})});
  };
  const Outcome cut = call_ending(R"({"source": "void)", "length");
  CHECK(cut.result == Result::truncated);
  CHECK(cut.calls.empty());
  const std::string deep = "{\"a\":" + std::string(100'000, '[') + std::string(100'000, ']') + '}';
  CHECK(call_ending(deep, "tool_calls").native.size() < 1000);
}

TEST_CASE("a turn's reservation covers the results and the hidden reasoning before it") {
  const auto reserved_input = [](const Dialogue& dialogue) {
    ModelQueue queue({.name = "m"}, {}, false);
    queue.push({.request = "Q"}, dialogue);
    return queue.next(Ledger("", {}), std::nullopt, 0).value().worst.input;
  };
  const Reply turn{.output_tokens = 30'000, .calls = {{.result = std::string(5000, 'r')}}};
  const Dialogue dialogue{.turn = 2, .tools = {{"t", std::string(700, 'd')}}, .turns = {turn}};
  CHECK(reserved_input(dialogue) >= reserved_input(Dialogue{}) + 35'700);
}

}  // namespace
}  // namespace kevo::models
