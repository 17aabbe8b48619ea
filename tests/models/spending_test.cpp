// Nights of one model's queue, on a simulated clock, against a provider that bills what it writes.
#include <catch2/catch.hpp>

#include "daemon/models/model_queue.hpp"
#include "tests/models/pool_fixture.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

struct SimulatedNight {
  BudgetSettings budget;
  std::int64_t code_tokens = 0;  ///< What a reply with code needs.
  std::function<KernelResult(int)> result_of_reply;

  double spent_usd = 0;
  double kept_usd = 0;  ///< On attempts that were not cut off.
  int code_replies = 0;
  std::size_t max_in_flight = 0;
  std::string trouble;

  /// Twelve hours, with default settings and one prompt for ideas to eight for code.
  void run() {
    const ModelSettings model{.name = "m", .usd_per_mtok = Price{.input = 5, .output = 25}};
    models::Ledger ledger("", budget);
    models::ModelQueue queue(model, budget, true);
    std::multimap<Timestamp, std::pair<models::Call, models::Ledger::Ticket>> flights;
    int prompts = 0;
    const auto take = [&](const Reply& reply, Timestamp now) {
      queue.close_call();
      if (reply.prompt == "ideas") return;
      const KernelResult result = result_of_reply(code_replies++);
      queue.record_result(reply.ending == Ending::complete ? result : KernelResult::unusable, "why",
                          now);
    };
    for (Timestamp now = 0; now < 12 * hour; now += 10 * second) {
      while (!flights.empty() && flights.begin()->first <= now) {
        auto [call, ticket] = flights.extract(flights.begin()).mapped();
        const bool whole = needed(call) <= call.cap;
        const models::Usage usage{.input = 8000, .output = std::min(needed(call), call.cap)};
        const models::Cost cost = cost_of(usage, model.usd_per_mtok);
        if (whole) kept_usd += cost.usd;
        const auto result = whole ? models::Result::complete : models::Result::truncated;
        const auto reply = queue.conclude(call, {.result = result, .usage = usage}, ledger, now);
        ledger.settle(ticket, cost);
        if (reply) take(*reply, now);
      }
      for (const Reply& reply : queue.give_up(ledger, now)) take(reply, now);
      while (queue.status(ledger, now).calls < model.concurrency) {
        queue.push(
            {.id = prompts++ % 9 == 0 ? "ideas" : "code", .request = std::string(28'000, 'x')});
      }
      while (const auto call = queue.next(ledger, {}, now)) {
        const Timestamp end = now + std::min(needed(*call), call->cap) * second / 80;
        flights.insert(
            {end, {*call, ledger.reserve("m", cost_of(call->worst, model.usd_per_mtok))}});
      }
      max_in_flight = std::max(max_in_flight, flights.size());
      if (const ModelStatus status = queue.status(ledger, now); !status.available)
        trouble = status.trouble;
    }
    spent_usd = ledger.spent().usd;
  }

  std::int64_t needed(const models::Call& call) const {
    return call.prompt.id == "ideas" ? std::min<std::int64_t>(code_tokens, 4000) : code_tokens;
  }
};

KernelResult always_right(int) {
  return KernelResult::right;
}

TEST_CASE("a small budget is used up on whole replies of a model that reasons") {
  const auto [tokens, replies] =
      GENERATE(table<std::int64_t, int>({{8000, 16}, {20'000, 8}, {40'000, 4}}));
  SimulatedNight night{
      .budget = {.usd = 5}, .code_tokens = tokens, .result_of_reply = always_right};
  night.run();
  CHECK(night.kept_usd == Approx(night.spent_usd));
  CHECK(night.spent_usd <= 5);
  CHECK(night.code_replies >= replies);
  CHECK_THAT(night.trouble, Contains("the budget cannot cover"));
}

TEST_CASE("a cap that is too low is paid for once") {
  SimulatedNight night{
      .budget = {.usd = 50}, .code_tokens = 80'000, .result_of_reply = always_right};
  night.run();
  CHECK(night.spent_usd > 45);
  CHECK(night.spent_usd - night.kept_usd == Approx(0.04 + 1.6));
}

TEST_CASE("a model that gives no usable kernel loses under five dollars in a night") {
  SimulatedNight night{.budget = {.usd = 100},
                       .code_tokens = GENERATE(10, 2000, 8000, 40'000, 1'000'000),
                       .result_of_reply = [](int) { return KernelResult::unusable; }};
  night.run();
  CAPTURE(night.code_tokens);
  CHECK(night.spent_usd < 5);
  CHECK(night.code_replies > 0);
  CHECK(night.code_replies < 30);
  CHECK_THAT(night.trouble, Contains("(the last: why)"));
}

TEST_CASE("a model whose kernels are all wrong is called ever less often") {
  SimulatedNight night{.budget = {.usd = 100}, .code_tokens = 2000, .result_of_reply = [](int) {
                         return KernelResult::wrong;
                       }};
  night.run();
  CHECK(night.code_replies < 30);
  CHECK_THAT(night.trouble, Contains("in a row gave no right kernel") && Contains("waits 128 min"));
}

TEST_CASE("a model that works now and then gets its whole budget and concurrency") {
  const auto one_in_three = [](int reply) {
    return reply % 3 == 1 ? KernelResult::right : KernelResult::unusable;
  };
  SimulatedNight night{
      .budget = {.usd = 100}, .code_tokens = 40'000, .result_of_reply = one_in_three};
  night.run();
  CHECK(night.spent_usd > 98);
  CHECK(night.max_in_flight == 4);
}

}  // namespace
}  // namespace kevo::test
