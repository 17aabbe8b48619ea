#include <catch2/catch.hpp>

#include "tests/models/pool_fixture.hpp"
#include "tests/support/scripted_http.hpp"
#include "util/files.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using Script = std::vector<HttpResponse>;

const std::string key = "made/up-key-for-tests";

ModelSettings keyed_model(const ScriptedHttp& server) {
  ModelSettings model = model_at(server.url());
  model.key_env = "KEVO_TEST_KEY";
  return model;
}

TEST_CASE("a key comes from the environment or else from the credentials folder") {
  const bool in_environment = GENERATE(true, false);
  const ScratchFolder folder;
  write_file(folder.path() / "KEVO_TEST_KEY", "from-the-file\n");
  const Variable credentials("CREDENTIALS_DIRECTORY", folder.path().string());
  const Variable variable("KEVO_TEST_KEY", in_environment ? std::optional(key) : std::nullopt);
  const ScriptedHttp server(Script{openai_completion("a")});
  Pool pool({keyed_model(server)});
  pool.send();
  pool.reply();
  CHECK(server.requests().at(0).headers.at("authorization") ==
        "Bearer " + (in_environment ? key : "from-the-file"));
}

TEST_CASE("a missing key is named when the server wants one") {
  const ScriptedHttp server(Script{json_response(401, "")});
  Pool pool({keyed_model(server)});
  pool.send();
  CHECK_THAT(pool.trouble(), Contains("set KEVO_TEST_KEY"));
  CHECK_FALSE(server.requests().at(0).headers.contains("authorization"));
}

TEST_CASE("a key that a server echoes is hidden") {
  const Variable variable("KEVO_TEST_KEY", key);
  const std::string in_two_deltas = R"({"choices":[{"delta":{"content":"made/up-k"}}]})";
  const ScriptedHttp server(
      Script{event_stream(
                 {in_two_deltas,
                  R"({"choices":[{"delta":{"content":"ey-for-tests"},"finish_reason":"stop"}]})"}),
             json_response(400, R"({"error":{"message":"bad made\/up-key-for-tests"}})"),
             json_response(400, std::string(380, 'x') + key + std::string(100, 'x')),
             json_response(401, "bad " + key)});
  Pool pool({keyed_model(server)});
  pool.send();
  CHECK(pool.reply().text == "[key]");
  for (int i = 0; i < 2; ++i) {
    pool.send();
    CHECK_THAT(pool.reply().detail, Contains("[key]") && !Contains("made"));
    pool.advance(minute);
  }
  pool.send();
  REQUIRE(eventually([&] { return !pool.status().available; }));
  CHECK(pool.trouble() ==
        "HTTP 401: bad [key]; put a valid key in KEVO_TEST_KEY and restart kevod");
}

TEST_CASE("a dummy key leaves the code alone") {
  const Variable variable("KEVO_TEST_KEY", "x");
  const ScriptedHttp server(Script{openai_completion("a.x")});
  Pool pool({keyed_model(server)});
  pool.send();
  CHECK(pool.reply().text == "a.x");
}

TEST_CASE("a key with a line break is refused without being shown") {
  const Variable variable("KEVO_TEST_KEY", key + "\nmore");
  CHECK_THROWS_WITH(Pool({{.name = "m", .url = "unused", .key_env = "KEVO_TEST_KEY"}}),
                    Contains("KEVO_TEST_KEY") && !Contains(key));
}

}  // namespace
}  // namespace kevo::test
