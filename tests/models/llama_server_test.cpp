// Against a real server, so hidden from the default run: docs/models.md says how to start one.
// A small model proves the protocol, not the kernels.
#include <catch2/catch.hpp>
#include <cstdlib>

#include "tests/models/pool_fixture.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

ModelSettings llama(Api api) {
  const char* port = std::getenv("KEVO_LLAMA_PORT");
  if (port == nullptr) FAIL("set KEVO_LLAMA_PORT to the port of llama-server on 127.0.0.1");
  ModelSettings model =
      model_at("http://127.0.0.1:" + std::to_string(std::stoi(port)) + "/v1", api);
  model.key_env = "LLAMA_API_KEY";
  model.temperature = 0;
  return model;
}

Api each_api() {
  return GENERATE(Api::openai, Api::openai_responses, Api::anthropic);
}

TEST_CASE("llama-server answers concurrent prompts and states its usage", "[.llama]") {
  ModelSettings model = llama(each_api());
  if (GENERATE(true, false)) model.extra_json = R"({"stream": false, "stream_options": null})";
  INFO(name_of(model.api) << ' ' << model.extra_json);
  Pool pool({model});
  for (int i = 0; i < 2; ++i) pool.send("m", "What is the capital of France? Answer in one word.");
  for (int i = 0; i < 2; ++i) {
    const Reply reply = pool.reply();
    CHECK(name_of(reply.ending) == "complete");
    CHECK_THAT(reply.text, Contains("Paris"));
    CHECK((reply.input_tokens > 10 && reply.input_tokens < 100));
    CHECK((reply.output_tokens > 0 && reply.output_tokens < model.max_output_tokens));
  }
}

TEST_CASE("llama-server obeys the cap and each raise of it", "[.llama]") {
  ModelSettings model = llama(each_api());
  model.max_output_tokens = 16;
  model.cap_raises = 1;
  INFO(name_of(model.api));
  Pool pool({model});
  pool.send("m", "Write a long story about a dragon.");
  const Reply reply = pool.reply();
  CHECK(name_of(reply.ending) == "truncated");
  CHECK(reply.output_tokens == 16 + 32);
}

TEST_CASE("llama-server's overflow is understood", "[.llama]") {
  const ModelSettings model = llama(each_api());
  INFO(name_of(model.api));
  Pool pool({model});
  pool.send("m", replace_all(std::string(10'000, '.'), ".", "word "));
  CHECK_THAT(pool.reply().detail, Contains("context_tokens"));
  CHECK(pool.spent_usd() == 0);
}

TEST_CASE("llama-server's refusal of a key pauses the model", "[.llama]") {
  const Variable key("LLAMA_API_KEY", "not-the-right-key");
  Pool pool({llama(each_api())});
  pool.send();
  CHECK_THAT(pool.trouble(), Contains("put a valid key in LLAMA_API_KEY"));
  CHECK_FALSE(pool.status().available);
}

}  // namespace
}  // namespace kevo::test
