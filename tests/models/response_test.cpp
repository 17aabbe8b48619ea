// Each API's answers, byte for byte, with no network.
#include <catch2/catch.hpp>

#include "daemon/models/wire/response_reader.hpp"

namespace kevo::models {
namespace {

using Catch::Contains;
using Events = std::vector<std::string>;

Outcome read(Api api, std::string_view body, int status = 200) {
  ResponseReader reader(api, status);
  for (const char& byte : body) reader.feed({&byte, 1});
  return reader.finish();
}

Outcome stream(Api api, const Events& events) {
  std::string body;
  for (const std::string& event : events) body += "data: " + event + "\n\n";
  return read(api, body);
}

std::string delta(const std::string& text) {
  return R"({"choices":[{"delta":{"content":")" + text + R"("},"finish_reason":null}]})";
}

std::string finish(const std::string& reason) {
  return R"({"choices":[{"delta":{"content":null},"finish_reason":")" + reason + R"("}]})";
}

const std::string message_start = R"({"type":"message_start","message":{"content":[],"usage":
  {"input_tokens":10,"cache_read_input_tokens":200,"cache_creation_input_tokens":30,
   "output_tokens":1}}})";
const std::string text_delta =
    R"({"type":"content_block_delta","delta":{"type":"text_delta","text":"hi"}})";
const std::string overloaded = R"({"type":"error","error":{"type":"overloaded_error"}})";

Outcome anthropic_stream(Events events) {
  events.insert(events.begin(), message_start);
  std::erase(events.front(), '\n');
  return stream(Api::anthropic, events);
}

TEST_CASE("events survive any line end and keep-alives and several data lines") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const Outcome outcome = read(
      Api::openai, end + ": ping" + end + end + "event: x" + end + "data:" + delta("é") + end +
                       end + R"(data: {"choices":)" + end + R"(data: [{"finish_reason":"stop"}]})");
  CHECK(outcome.result == Result::complete);
  CHECK(outcome.text == "é");
}

TEST_CASE("a plain answer is read in place of a stream") {
  const Outcome outcome = read(Api::openai, R"(

    {"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}],"error":null,
     "usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":null}})");
  CHECK(outcome.result == Result::complete);
  CHECK(outcome.text == "hi");
  CHECK(outcome.usage.value().input == 9);
}

TEST_CASE("finish reasons are read as their providers mean them") {
  const auto [reason, result] = GENERATE(table<std::string, Result>({
      {"stop", Result::complete},
      {"end", Result::complete},
      {"eos", Result::complete},
      {"STOP", Result::complete},
      {"a_new_reason", Result::transient},
      {"MAX_TOKENS", Result::truncated},
      {"model_length", Result::interrupted},
      {"content_filter: RECITATION", Result::refused},
      {"length", Result::truncated},
      {"content_filter", Result::refused},
      {"tool_calls", Result::rejected},
      {"error", Result::transient},
      {"insufficient_system_resource", Result::transient},
  }));
  CHECK(stream(Api::openai, {finish(reason)}).result == result);
  CHECK(stream(Api::openai, {delta("text"), finish("a_new_reason")}).text == "text");
}

TEST_CASE("a clean end without a stop reason is a failure of unknown cost") {
  for (const Outcome& outcome :
       {stream(Api::openai, {delta("half"), R"({"usage":{"prompt_tokens":9}})", "[DONE]"}),
        stream(Api::openai_responses, {R"({"type":"response.output_text.delta","delta":"a"})"}),
        anthropic_stream({text_delta}), read(Api::openai, " \n"), read(Api::openai, "<html>"),
        read(Api::openai, "[]"), stream(Api::openai, {"{lost", delta("a"), finish("stop")})}) {
    CHECK(outcome.result == Result::transient);
    CHECK(outcome.text.empty());
    CHECK_FALSE(outcome.usage);
  }
}

TEST_CASE("a stop reason suffices without the closing event") {
  CHECK(stream(Api::openai, {delta("hi"), finish("stop")}).result == Result::complete);
  const Outcome outcome =
      anthropic_stream({R"({"type":"ping"})",
                        R"({"type":"content_block_delta","delta":{"thinking":"hm"}})", text_delta,
                        R"({"type":"message_delta","delta":{"stop_reason":"end_turn"},)"
                        R"("usage":{"input_tokens":null,"output_tokens":7}})"});
  CHECK(outcome.result == Result::complete);
  CHECK(outcome.text == "hi");
  CHECK(outcome.usage.value().input == 240);
  CHECK(outcome.usage.value().cache_reads == 200);
  CHECK(outcome.usage.value().cache_writes == 30);
  CHECK(outcome.usage.value().output == 7);
}

TEST_CASE("Anthropic's blocks are told apart by type") {
  const auto text_of = [](const std::string& blocks) {
    const Outcome outcome =
        read(Api::anthropic, R"({"stop_reason":"end_turn","content":[)" + blocks + "]}");
    CHECK(outcome.result == Result::complete);
    return outcome.text;
  };
  CHECK(text_of("").empty());
  CHECK(text_of(R"({"type":"thinking","thinking":"hm"})").empty());
  CHECK(text_of(R"({"type":"redacted_thinking","data":"x"},{"type":"text","text":"a"},
                   {"type":"novel","text":"x"},{"type":"text","text":"b"})") == "ab");
}

TEST_CASE("a refusal loses its text and keeps its reason") {
  const Outcome outcome =
      anthropic_stream({text_delta, R"({"type":"message_delta","delta":{"stop_reason":"refusal",)"
                                    R"("stop_details":{"category":"frontier_llm"}}})"});
  CHECK(outcome.result == Result::refused);
  CHECK(outcome.text.empty());
  CHECK_THAT(outcome.detail, Contains("frontier_llm"));
  CHECK(
      stream(Api::openai, {R"({"choices":[{"delta":{"refusal":"no"}}]})", finish("stop")}).result ==
      Result::refused);
}

TEST_CASE("an error inside a stream discards the text and is retried") {
  for (const Outcome& outcome :
       {anthropic_stream({text_delta, overloaded}),
        stream(Api::openai, {delta("a"), R"({"error":{"code":502}})", finish("stop")}),
        stream(Api::openai, {R"({"choices":[{"error":{"code":429},"finish_reason":"stop"}]})"})}) {
    CHECK(outcome.result == Result::transient);
    CHECK(outcome.text.empty());
    CHECK_FALSE(outcome.usage);
  }
  CHECK(anthropic_stream({overloaded}).usage.value().output == 1);
  CHECK(read(Api::openai, R"({"error":{"code":402}})").result == Result::no_credit);
}

TEST_CASE("text that is cut inside a character is mended") {
  const std::string broken = GENERATE("\xE2\x80", "\\ud83d");
  const Outcome outcome = stream(Api::openai, {delta("\\\\ud83d " + broken), finish("stop")});
  CHECK(outcome.result == Result::complete);
  CHECK(outcome.text == "\\ud83d \xEF\xBF\xBD");
}

TEST_CASE("the last usage holds and counts hidden thinking") {
  const Outcome outcome = stream(
      Api::openai,
      {R"({"usage":{"prompt_tokens":20,"completion_tokens":100}})", finish("stop"),
       R"({"choices":[],"usage":{"prompt_tokens":20,"completion_tokens":198,"total_tokens":623,)"
       R"("prompt_tokens_details":{"cached_tokens":5},"cost":0.5}})"});
  CHECK(outcome.usage.value().input == 20);
  CHECK(outcome.usage.value().output == 603);
  CHECK(outcome.usage.value().cache_reads == 5);
  CHECK(outcome.usage.value().stated_usd == 0.5);
}

TEST_CASE("a Responses answer is read from its last event or whole") {
  const std::string response =
      R"({"status":"completed","error":null,"usage":{"input_tokens":9,"output_tokens":4},)"
      R"("output":[{"type":"reasoning","content":[{"type":"output_text","text":"hm"}]},)"
      R"({"type":"message","content":[{"type":"output_text","text":"hi"}]}]})";
  for (const Outcome& outcome :
       {read(Api::openai_responses, response),
        stream(Api::openai_responses,
               {R"({"type":"response.created","response":{"status":"in_progress"}})",
                R"({"type":"response.output_text.delta","delta":"hi"})",
                R"({"type":"response.completed","response":)" + response + "}"})}) {
    CHECK(outcome.result == Result::complete);
    CHECK(outcome.text == "hi");
    CHECK(outcome.usage.value().output == 4);
  }
}

TEST_CASE("a Responses answer can end badly") {
  const auto [event, result] = GENERATE(table<std::string, Result>({
      {R"({"response":{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}}})",
       Result::truncated},
      {R"({"response":{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}})",
       Result::refused},
      {R"({"response":{"status":"failed","error":{"code":"server_error"}}})", Result::transient},
      {R"({"type":"error","code":"insufficient_quota","message":"m"})", Result::no_credit},
      {R"({"type":"error","code":"context_length_exceeded","message":"m"})", Result::rejected},
  }));
  CHECK(stream(Api::openai_responses, {event}).result == result);
}

TEST_CASE("error responses are told apart and cost nothing") {
  const auto [status, body, result] = GENERATE(table<int, std::string, Result>({
      {400, R"({"error":{"message":"Unsupported value","code":null}})", Result::rejected},
      {400, R"({"error":{"message":"Your credit balance is too low"}})", Result::no_credit},
      {400, R"([{"error":{"code":400,"message":"API key not valid."}}])", Result::bad_key},
      {401, "", Result::bad_key},
      {402, "pay", Result::no_credit},
      {403, R"({"error":{"message":"Your input was flagged"}})", Result::refused},
      {404, R"({"error":"no such model"})", Result::not_found},
      {408, "", Result::transient},
      {429, R"({"error":{"code":"rate_limit_exceeded"}})", Result::transient},
      {429, R"({"error":{"type":"insufficient_quota"}})", Result::no_credit},
      {429, R"({"error":{"code":"project_spend_limit_exceeded"}})", Result::no_credit},
      {429, R"({"error":{"message":"Insufficient Balance"}})", Result::no_credit},
      {429, R"({"error":{"details":{"error_code":"enforced_spend_limit_reached"}}})",
       Result::no_credit},
      {429, R"([{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}])",
       Result::no_credit},
      {502, "<html>Bad Gateway\xE2\x80", Result::transient},
      {529, R"({"type":"error","error":{"type":"overloaded_error"}})", Result::transient},
  }));
  INFO(body);
  const Outcome outcome = read(Api::openai, body, status);
  CHECK(outcome.result == result);
  CHECK(outcome.usage.value().input + outcome.usage.value().output == 0);
}

TEST_CASE("Gemini's limit for a minute is retried when it says") {
  const Outcome outcome = read(Api::openai, R"([{"error":{"code":429,"status":"RESOURCE_EXHAUSTED",
    "message":"You exceeded your current quota, please check your plan and billing details.",
    "details":[{"violations":[{"quotaId":"TokensPerMinute"}]},{"retryDelay":"9s"}]}}])",
                               429);
  CHECK(outcome.result == Result::transient);
  CHECK(outcome.retry_after_ms == 9000);
}

TEST_CASE("an overflow names the setting that mends it") {
  const std::string error =
      GENERATE(R"({"code":"context_length_exceeded"})", R"({"type":"exceed_context_size_error"})",
               R"({"message":"This model's Maximum context length is 8"})",
               R"({"message":"prompt is too long"})");
  const Outcome outcome = read(Api::openai, R"({"error":)" + error + "}", 400);
  CHECK(outcome.result == Result::rejected);
  CHECK_THAT(outcome.detail, Contains("context_tokens"));
}

}  // namespace
}  // namespace kevo::models
