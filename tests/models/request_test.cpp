// What is sent to each API. Nothing here opens a connection.
#include "daemon/models/wire/request.hpp"

#include <catch2/catch.hpp>

#include "daemon/models/wire/document.hpp"

namespace kevo::models {
namespace {

using Catch::Contains;
using Catch::VectorContains;

Request request_to(ModelSettings model, const std::string& url = "http://local/v1/") {
  model.name = "m";
  model.url = url;
  return make_request(model, "secret", {.stable = "S", .request = "R"}, 99);
}

TEST_CASE("a Chat Completions request has nothing that is not set") {
  const Request request = request_to({});
  CHECK(request.url == "http://local/v1/chat/completions");
  CHECK_THAT(request.headers, VectorContains(std::string("Authorization: Bearer secret")));
  CHECK(request.body == R"({"max_tokens":99,"messages":[{"content":"S","role":"system"},)"
                        R"({"content":"R","role":"user"}],"model":"m","stream":true,)"
                        R"("stream_options":{"include_usage":true}})");
}

TEST_CASE("the cap goes in the one field that the provider obeys") {
  for (const Request& request : {request_to({}, "https://api.openai.com/v1"),
                                 request_to({.cap_field = CapField::max_completion_tokens})}) {
    CHECK_THAT(request.body, Contains(R"("max_completion_tokens":99)") && !Contains("max_tokens"));
  }
  CHECK_THAT(request_to({}, "https://api.deepseek.com").body,
             Contains(R"("max_tokens":99)") && !Contains("max_completion_tokens"));
}

TEST_CASE("a Responses request is not stored") {
  const Request request = request_to({.api = Api::openai_responses, .effort = "low"});
  CHECK(request.url == "http://local/v1/responses");
  CHECK(request.body == R"({"input":"R","instructions":"S","max_output_tokens":99,"model":"m",)"
                        R"("reasoning":{"effort":"low"},"store":false,"stream":true})");
}

TEST_CASE("an Anthropic request marks the stable part for caching") {
  const std::string url = GENERATE("http://local", "http://local/v1", "http://local/v1/messages");
  const Request request = request_to({.api = Api::anthropic, .effort = "low"}, url);
  CHECK(request.url == "http://local/v1/messages");
  CHECK_THAT(request.headers, VectorContains(std::string("x-api-key: secret")) &&
                                  VectorContains(std::string("anthropic-version: 2023-06-01")));
  CHECK(request.body ==
        R"({"max_tokens":99,"messages":[{"content":"R","role":"user"}],"model":"m",)"
        R"("output_config":{"effort":"low"},"stream":true,)"
        R"("system":[{"cache_control":{"type":"ephemeral"},"text":"S","type":"text"}]})");
}

TEST_CASE("the other APIs mark the stable part for caching when told to") {
  CHECK_THAT(request_to({.mark_cache = true}).body,
             Contains(R"([{"cache_control":{"type":"ephemeral"},"text":"S","type":"text"}])"));
  CHECK(request_to({.api = Api::openai_responses, .mark_cache = true}).body ==
        R"({"input":[{"content":[{"prompt_cache_breakpoint":{"mode":"explicit"},"text":"S",)"
        R"("type":"input_text"}],"role":"developer"},{"content":"R","role":"user"}],)"
        R"("max_output_tokens":99,"model":"m","prompt_cache_options":{"mode":"explicit"},)"
        R"("store":false,"stream":true})");
}

TEST_CASE("extra headers are added and replace kevo's own") {
  const Request request =
      request_to({.api = Api::anthropic, .headers = {"Anthropic-Version: 2", "a: b"}});
  CHECK(request.headers == std::vector<std::string>{"Content-Type: application/json",
                                                    "Expect:", "x-api-key: secret",
                                                    "Anthropic-Version: 2", "a: b"});
  CHECK_THROWS_WITH(make_header("a", "b\r\nc: d"), Contains("one-line"));
}

TEST_CASE("optional settings reach the request") {
  const Node body = Node::parse(request_to({.model = "vendor/m",
                                            .effort = "high",
                                            .temperature = 0.5,
                                            .extra_json = R"({"top_k":4,"stream_options":null})"})
                                    .body);
  CHECK(body["model"].text() == "vendor/m");
  CHECK(body["reasoning_effort"].text() == "high");
  CHECK(body["temperature"].number() == 0.5);
  CHECK(body["top_k"].count() == 4);
  CHECK_FALSE(body["stream_options"].exists());
}

TEST_CASE("a prompt that is cut inside a character can be sent") {
  CHECK_THAT(make_request({.url = "http://local"}, "", {.request = "a\xE2\x80"}, 99).body,
             Contains("a\xEF\xBF\xBD"));
}

}  // namespace
}  // namespace kevo::models
