#include <catch2/catch.hpp>

#include "daemon/models/ledger.hpp"
#include "tests/models/pool_fixture.hpp"
#include "tests/support/scripted_http.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using Script = std::vector<HttpResponse>;

const HttpResponse codeless = openai_completion("no code here");

double usd_after_restart(const std::string& ledger) {
  return Pool({}, {}, ledger).spent_usd();
}

TEST_CASE("each cap stops calls before it can be passed") {
  // Each has room for one reservation after two calls, but not after three.
  const auto [budget, key] = GENERATE(table<BudgetSettings, std::string>({
      {{.usd = 3}, "usd "},
      {{.usd_per_day = 3}, "usd_per_day "},
      {{.tokens = 700}, "tokens "},
      {{.tokens_per_day = 700}, "tokens_per_day "},
  }));
  const ScriptedHttp server(Script{codeless});
  Pool pool({model_at(server.url())}, budget);
  for (int i = 0; i < 4; ++i) pool.send();
  for (int i = 0; i < 3; ++i) pool.reply();
  CHECK_THAT(pool.trouble(), Contains("raise " + key));
  CHECK_FALSE(pool.status().available);

  Pool restarted({model_at(server.url())}, budget, pool.ledger());
  restarted.send();
  CHECK_FALSE(restarted.status().available);
  CHECK(restarted.status().spent_usd == Approx(3 * completion_usd));
  let_it_run();
  CHECK(server.requests().size() == 3);

  restarted.advance(24 * hour);
  if (budget.usd_per_day || budget.tokens_per_day) {
    CHECK(restarted.reply().ending == Ending::complete);
  } else {
    let_it_run();
    CHECK(server.requests().size() == 3);
  }
}

TEST_CASE("calls in flight count and a restart charges them in full once") {
  const ScriptedHttp server(Script{{.status = 0, .end = HttpEnd::stall}});
  Pool pool({model_at(server.url())}, {.usd = 2.5 * reservation_usd, .usd_without_kernel = 100});
  for (int i = 0; i < 4; ++i) pool.send();
  REQUIRE(eventually([&] { return server.requests().size() >= 2; }));
  let_it_run();
  CHECK(server.requests().size() == 2);
  CHECK(pool.status().available);
  CHECK(pool.spent_usd() == 0);
  CHECK(usd_after_restart(pool.ledger()) == Approx(2 * reservation_usd));
  CHECK(usd_after_restart(models::Ledger(pool.ledger(), {}).text()) == Approx(2 * reservation_usd));
}

TEST_CASE(
    "a reply is handed over before its reservation is settled and is paid for whatever it says") {
  const ScriptedHttp server(Script{codeless});
  Pool pool({model_at(server.url())});
  pool.send();
  pool.reply();
  CHECK(usd_after_restart(pool.ledger_at_reply()) == Approx(reservation_usd));
  CHECK(usd_after_restart(pool.ledger()) == Approx(completion_usd));
}

TEST_CASE("nothing is sent while the reservation cannot be saved") {
  const ScriptedHttp server(Script{codeless});
  Pool pool({model_at(server.url())});
  pool.fill_disk(true);
  pool.send();
  CHECK_THAT(pool.trouble(), Contains("the disk is full"));
  let_it_run();
  CHECK(server.requests().empty());
  pool.fill_disk(false);
  pool.advance(minute);
  CHECK(pool.reply().usd == Approx(completion_usd));
}

TEST_CASE("an answer without usage costs its reservation") {
  const ScriptedHttp server(Script{
      json_response(200, R"({"choices":[{"message":{"content":"a"},"finish_reason":"stop"}]})")});
  Pool pool({model_at(server.url())});
  pool.send();
  CHECK(pool.reply().text == "a");
  CHECK(pool.spent_usd() == Approx(reservation_usd));
}

TEST_CASE("a server that ignores the cap is reported and reserved for") {
  const ScriptedHttp server(Script{openai_completion("a", {.output_tokens = 1000})});
  Pool pool({model_at(server.url())}, {.usd = 25, .usd_without_kernel = 100});
  pool.send();
  pool.reply();
  CHECK_THAT(pool.trouble(), Contains("1000 tokens") && Contains("cap_field"));
  pool.send();
  pool.reply();
  CHECK(pool.spent_usd() == Approx(20.2));
  CHECK_FALSE(pool.status().available);
}

TEST_CASE("cache reads and writes have their own prices") {
  const models::Usage usage{.input = 1000, .cache_reads = 500, .cache_writes = 400, .output = 10};
  const Price price{.input = 1000, .output = 2000, .cached_input = 100};
  CHECK(cost_of(usage, price).usd == Approx(0.1 + 0.05 + 0.5 + 0.02));
  CHECK(cost_of(usage, Price{.input = 1000}).usd == Approx(0.6 + 0.5));
  CHECK(models::cost_of({.stated_usd = 3}, price).usd == 3);
}

TEST_CASE("a wrong clock neither renews a day's budget nor blocks a later day") {
  constexpr Timestamp day = 24 * hour;
  constexpr Timestamp today = 20'000 * day;
  const auto [spent_at, then_at] = GENERATE_COPY(table<Timestamp, Timestamp>(
      {{today + 365 * day, today}, {today + day, today}, {today, hour}}));
  models::Ledger before("", {});
  before.advance_to(spent_at);
  before.settle(before.reserve("m", {.tokens = 10}), {.tokens = 10});
  before.advance_to(then_at);

  models::Ledger ledger(before.text(), {.tokens_per_day = 10});
  ledger.advance_to(today);
  CHECK_FALSE(ledger.can_reserve({.tokens = 1}));
  ledger.advance_to(today + day);
  CHECK(ledger.can_reserve({.tokens = 10}));
  CHECK(ledger.spent().tokens == 10);
}

TEST_CASE("a model that costs money is not called without a cap") {
  const ScriptedHttp server(Script{codeless});
  Pool pool({model_at(server.url())}, BudgetSettings{});
  pool.send();
  CHECK_THAT(pool.trouble(), Contains("--budget") && Contains("[budget]"));
  let_it_run();
  CHECK(server.requests().empty());

  CHECK(costs_money({.url = "https://example.org/v1", .key_env = "KEY"}));
  CHECK_FALSE(
      costs_money({.url = "https://example.org/v1", .key_env = "KEY", .usd_per_mtok = Price{}}));
  CHECK_FALSE(costs_money({.url = server.url(), .key_env = "KEY"}));
}

TEST_CASE("the prompts of a problem that is not searched get no new attempt") {
  const ScriptedHttp server(Script{codeless});
  Pool pool({model_at(server.url())});
  pool->restrict_to({"another"});
  pool.send();
  let_it_run();
  CHECK(server.requests().empty());
  CHECK_FALSE(pool->in_flight(""));
  pool->restrict_to({""});
  CHECK(pool.reply().ending == Ending::complete);
}

TEST_CASE("a pool refuses a damaged ledger and a model without a price") {
  CHECK_THROWS_WITH(usd_after_restart(R"({"version":1})"), Contains("damaged"));
  CHECK_THROWS_WITH(usd_after_restart(R"({"version":2})"), Contains("newer"));
  CHECK_THROWS_WITH(Pool({{.name = "m", .url = "unused"}}, {.usd = 1}), Contains("usd_per_mtok"));
}

}  // namespace
}  // namespace kevo::test
