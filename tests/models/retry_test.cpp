#include <catch2/catch.hpp>

#include "daemon/models/model_queue.hpp"
#include "daemon/models/wire/document.hpp"
#include "tests/models/pool_fixture.hpp"
#include "tests/support/scripted_http.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using Script = std::vector<HttpResponse>;

const HttpResponse cut_short = openai_completion("", {.finish_reason = "length"});

std::vector<std::int64_t> caps_in(const ScriptedHttp& server) {
  std::vector<std::int64_t> caps;
  for (const HttpRequest& request : server.requests()) {
    caps.push_back(models::Node::parse(request.body)["max_tokens"].count());
  }
  return caps;
}

TEST_CASE("a retry waits as long as the server asks") {
  HttpResponse busy = json_response(429, R"({"error":{"message":"slow down"}})");
  const auto [name, value] = GENERATE(
      table<std::string, std::string>({{"Retry-After", "90.5"}, {"retry-after-ms", "90500"}}));
  busy.headers[name] = value;
  const ScriptedHttp server(Script{busy, good});
  Pool pool({model_at(server.url())});
  pool.send();
  CHECK(pool.trouble() == "HTTP 429: slow down; retrying");
  CHECK(pool.status().available);
  pool.advance(90 * second);
  let_it_run();
  CHECK(server.requests().size() == 1);
  pool.advance(second);
  CHECK(pool.reply().usd == Approx(completion_usd));
  CHECK(pool.status().trouble.empty());
}

TEST_CASE("the back-off doubles with jitter up to five minutes") {
  models::Health health;
  Timestamp now = 0;
  for (int failures = 0; failures < 70; ++failures) {
    const Timestamp full = failures < 9 ? second << failures : 5 * minute;
    // Calls that fail together count once.
    for (int call = 0; call < 4; ++call) health.fail({.trouble = "down", .started = now}, now);
    CHECK_FALSE(health.may_call(now + full * 3 / 4 - 1));
    now += full;
    CHECK(health.may_call(now));
    CHECK(health.is_paused() == (failures >= 3));
  }
}

TEST_CASE("a broken stream is charged in full and retried a bounded number of times") {
  HttpResponse broken = good;
  broken.chunks.resize(1);
  broken.end = GENERATE(HttpEnd::finish, HttpEnd::hang_up);
  broken.status = GENERATE(200, 0);
  const ScriptedHttp server(Script{broken});
  Pool pool({model_at(server.url())});
  pool.send();
  REQUIRE(pool.advance_until(second, [&] { return pool.replies() == 1; }));
  const Reply reply = pool.reply();
  CHECK(reply.ending == Ending::failed);
  CHECK(reply.text.empty());
  CHECK(server.requests().size() == 3);
  CHECK(reply.usd == Approx(3 * reservation_usd));
  CHECK(pool.spent_usd() == Approx(reply.usd));
}

TEST_CASE("a server that never answers meets the deadline whatever keep-alives it sends") {
  const HttpChunk keep_alive{.bytes = ": wait\n\n", .delay = std::chrono::milliseconds(20)};
  const HttpResponse chatter{.chunks = std::vector(10'000, keep_alive), .end = HttpEnd::stall};
  const ScriptedHttp server(Script{GENERATE(true, false) ? chatter : silence});
  Pool pool({model_at(server.url())});
  pool.send();
  REQUIRE(eventually([&] { return server.requests().size() == 1; }));
  pool.advance(24 * hour - 1);
  let_it_run();
  CHECK(pool.replies() == 0);
  pool.advance(1);
  const Reply reply = pool.reply();
  CHECK(reply.ending == Ending::failed);
  CHECK_THAT(reply.detail, Contains("deadline_seconds"));
  CHECK(reply.usd == Approx(reservation_usd));
  CHECK(server.requests().size() == 1);
}

TEST_CASE("one deadline covers all of a call's retries") {
  const ScriptedHttp server(Script{json_response(500, "")});
  Pool pool({model_at(server.url())});
  pool.send();
  pool.trouble();
  pool.advance(23 * hour);
  REQUIRE(eventually([&] { return server.requests().size() == 2; }));
  pool.advance(hour);
  CHECK(pool.reply().ending == Ending::failed);
  CHECK(server.requests().size() == 2);
}

TEST_CASE("a bad request is not sent again") {
  HttpResponse bad = json_response(GENERATE(400, 500), R"({"error":{"message":"no\nway"}})");
  if (bad.status == 500) bad.headers["x-should-retry"] = "false";
  const ScriptedHttp server(Script{bad});
  Pool pool({model_at(server.url())});
  pool.send();
  const Reply reply = pool.reply();
  CHECK(reply.ending == Ending::failed);
  CHECK_THAT(reply.detail, Contains("no way"));
  CHECK_THAT(pool.trouble(), Contains("check this model's settings"));
  CHECK(pool.spent_usd() == 0);
}

TEST_CASE("a bad key or an empty account pauses that model alone until a probe works") {
  const auto [status, fix] =
      GENERATE(table<int, std::string>({{401, "key_env"}, {402, "add credit"}, {404, "url"}}));
  const ScriptedHttp server(Script{json_response(status, ""), good});
  const ScriptedHttp other_server(Script{good});
  ModelSettings other = model_at(other_server.url());
  other.name = "other";
  Pool pool({model_at(server.url()), other});
  pool.send();
  CHECK_THAT(pool.trouble(), Contains(fix));
  CHECK_FALSE(pool.status().available);
  pool.send();
  pool.send("other");
  pool.advance(30 * second);
  CHECK(pool.reply().model == "other");
  CHECK(server.requests().size() == 1);

  pool.advance(48 * hour);  // Past the deadline, which does not run during a pause.
  CHECK(pool.reply().ending == Ending::complete);
  CHECK(pool.reply().ending == Ending::complete);
  CHECK(pool.status().available);
}

TEST_CASE("an outage of hours costs nothing and heals by itself") {
  std::atomic<bool> down = true;
  const ScriptedHttp server(
      [&](const HttpRequest&) { return down ? json_response(503, "away") : good; });
  Pool pool({model_at(server.url())});
  pool.send();
  pool.send();
  for (std::size_t hours = 1; hours <= 8; ++hours) {
    const std::size_t before = server.requests().size();
    pool.advance(hour);
    REQUIRE(pool.advance_until(10 * second, [&] { return server.requests().size() > before; }));
  }
  REQUIRE(pool.advance_until(10 * second, [&] { return !pool.status().available; }));
  down = false;
  REQUIRE(pool.advance_until(10 * second, [&] { return pool.replies() == 2; }));
  CHECK(pool.reply().ending == Ending::complete);
  CHECK(pool.reply().ending == Ending::complete);
  CHECK(pool.spent_usd() == Approx(2 * completion_usd));
  CHECK(pool.status().available);
}

TEST_CASE("a paused model with no prompt asks for one when a probe is due") {
  models::Ledger ledger("", ample_budget);
  models::ModelQueue queue(model_at("unused"), ample_budget, true);
  Timestamp now = 0;
  for (int i = 0; i < 4; ++i) {
    now += hour;
    queue.push({});
    REQUIRE(queue.conclude(queue.next(ledger, {}, now).value(),
                           models::free_failure(models::Result::rejected, "no"), ledger, now));
    queue.close_call();
  }
  CHECK_FALSE(queue.status(ledger, now).available);
  CHECK(queue.status(ledger, now + hour).available);
}

TEST_CASE("truncation doubles the cap a bounded number of times") {
  const ScriptedHttp server(Script{cut_short});
  Pool pool({model_at(server.url())});
  pool.send();
  const Reply reply = pool.reply();
  CHECK(reply.ending == Ending::truncated);
  CHECK(reply.usd == Approx(3 * completion_usd));
  CHECK(caps_in(server) == std::vector<std::int64_t>{100, 200, 400});
  CHECK_THAT(pool.trouble(), Contains("max_output_tokens"));
}

TEST_CASE("a Responses answer that fills its cap is truncated whatever it claims") {
  const ScriptedHttp server(
      Script{json_response(200, R"({"status":"completed","usage":{"output_tokens":100}})")});
  Pool pool({model_at(server.url(), Api::openai_responses)});
  pool.send();
  CHECK(pool.reply().output_tokens == 200);
}

TEST_CASE("a raised cap is kept for later prompts and over a restart") {
  const ScriptedHttp server(Script{cut_short, good});
  Pool pool({model_at(server.url())});
  for (int i = 0; i < 2; ++i) {
    pool.send();
    CHECK(pool.reply().ending == Ending::complete);
  }
  Pool restarted({model_at(server.url())}, ample_budget, pool.ledger());
  restarted.send();
  restarted.reply();
  CHECK(caps_in(server) == std::vector<std::int64_t>{100, 200, 200, 200});
}

TEST_CASE("a cap that the server refuses is halved at no cost") {
  const ScriptedHttp server([](const HttpRequest& request) {
    const bool fits = models::Node::parse(request.body)["max_tokens"].count() <= 16'384;
    return fits ? good : json_response(400, R"({"error":{"message":"max_tokens is too large"}})");
  });
  Pool pool({{.name = "m", .url = server.url()}});
  for (int i = 0; i < 2; ++i) {
    pool.send();
    CHECK(pool.reply().ending == Ending::complete);
  }
  CHECK(caps_in(server) == std::vector<std::int64_t>{64'000, 32'000, 16'000, 16'000});
}

TEST_CASE("a reply that a higher cap would not help is not paid for again") {
  const ScriptedHttp server(Script{json_response(200, R"({"status":"incomplete",
      "incomplete_details":{"reason":"reasoning_deadline_exceeded"},"usage":{"output_tokens":9}})")});
  Pool pool({model_at(server.url(), Api::openai_responses)});
  pool.send();
  CHECK(pool.reply().ending == Ending::truncated);
  CHECK(server.requests().size() == 1);
  CHECK_THAT(pool.trouble(), Contains("reasoning_deadline_exceeded"));
}

TEST_CASE("setting the clock ends no call and lengthens no wait") {
  HttpResponse slow = good;
  slow.chunks.front().delay = std::chrono::milliseconds(200);
  const ScriptedHttp server(Script{json_response(500, ""), slow});
  Pool pool({model_at(server.url())});
  pool.send();
  pool.trouble();
  pool.set_clock_error(-hour * 24 * 365);
  pool.advance(minute);
  REQUIRE(eventually([&] { return server.requests().size() == 2; }));
  pool.set_clock_error(hour * 24 * 365);
  CHECK(pool.reply().ending == Ending::complete);
}

TEST_CASE("a reply stays truncated if the budget or the server refuses a higher cap") {
  const ScriptedHttp server(Script{cut_short, json_response(400, "")});
  const bool poor = GENERATE(true, false);
  Pool pool({model_at(server.url())}, {.usd = poor ? 2 : 100});
  pool.send();
  CHECK(pool.reply().ending == Ending::truncated);
  CHECK(server.requests().size() == (poor ? 1 : 2));
}

}  // namespace
}  // namespace kevo::test
