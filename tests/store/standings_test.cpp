#include "evo/evidence/standings.hpp"

#include <catch2/catch.hpp>

#include "evo/types/headers.hpp"

namespace kevo::test {
namespace {

/// A kernel's first letter is its source: "b1" and "b2" are knob variants.
struct History {
  void add(const Id& kernel, Evidence evidence) {
    evidence.when = ++now;
    evidence.version = version;
    evidence.context = context;
    evidence.kernel = kernel;
    evidence.source = kernel.substr(0, 1);
    evidence.judge_version = judge;
    standings.apply(evidence);
  }
  void confirm(const Id& kernel, double ms, bool wins = true) {
    const Confirmation outcome{
        .judgement = {.verdict = Verdict::ok}, .time_ms = {ms, ms, ms}, .crowned = wins};
    add(kernel,
        {.purpose = Purpose::confirm, .confirmation = outcome, .rival = standings.fastest()});
  }
  void fail(const Id& kernel, Purpose purpose, Verdict verdict = Verdict::wrong) {
    add(kernel, {.purpose = purpose, .judgement = rejection(verdict, "y[3] is off")});
  }

  Standings standings{"v1", "here"};
  Id version = "v1";
  Id context = "here";
  int judge = judge_version;
  Timestamp now = 0;
};

}  // namespace

TEST_CASE_METHOD(History, "a wrong champion falls with its source, and the best other returns") {
  confirm("a", 9);
  confirm("b1", 5);
  confirm("c", 6, false);
  confirm("b2", 4);
  add("b2", {.purpose = Purpose::exported, .note = "/old"});
  add("b2", {.purpose = Purpose::exported, .note = "/kept"});
  add("a", {.purpose = Purpose::exported, .note = "/old"});
  fail("b2", GENERATE(Purpose::audit, Purpose::race, Purpose::export_check, Purpose::confirm));

  CHECK(standings.champion() == "c");
  CHECK(standings.due_for_confirmation({}) == std::vector<Id>{"c"});  // it had lost its race
  CHECK(standings.objection("b3", "b")->verdict == Verdict::wrong);
  const std::vector<Withdrawal> withdrawals = standings.withdrawals();
  REQUIRE(withdrawals.size() == 2);
  CHECK(withdrawals[1].kernel == "b2");
  CHECK(withdrawals[1].folders == std::vector<std::string>{"/kept"});

  add("b2", {.purpose = Purpose::pin});
  add("b2", {.purpose = Purpose::unreject});
  confirm("b2", 1);
  CHECK(standings.champion() == "c");
}

TEST_CASE_METHOD(History, "a challenger's failure bans its source, but for confirmed variants") {
  confirm("b1", 5);
  fail("b2", Purpose::confirm);
  CHECK(standings.champion() == "b1");
  CHECK(standings.withdrawals().empty());
  confirm("b3", 1);
  CHECK(standings.champion() == "b1");
}

TEST_CASE_METHOD(History, "a wrong output counts on every device, but only for its version") {
  confirm("a", 9);
  confirm("b", 5);
  context = "elsewhere";
  fail("b", Purpose::audit, Verdict::crash);
  version = "v2";
  fail("b", Purpose::audit);
  CHECK(standings.champion() == "b");
  version = "v1";
  fail("b", Purpose::carry_over);
  CHECK(standings.champion() == "a");
}

TEST_CASE_METHOD(History, "the user's rejection and pin can be undone") {
  confirm("a", 9);
  confirm("b", 5);
  add("b", {.purpose = Purpose::reject, .note = "not thread-safe"});
  CHECK(standings.champion() == "a");
  CHECK_THAT(standings.objection("b2", "b")->reason, Catch::Contains("not thread-safe"));

  const double meanwhile_ms = GENERATE(0, 7, 3);
  if (meanwhile_ms > 0) confirm("c", meanwhile_ms);
  add("b", {.purpose = Purpose::unreject});
  const Id fastest = meanwhile_ms == 3 ? "c" : "b";
  CHECK(standings.champion() == fastest);
  CHECK(standings.withdrawals().empty());

  add("d", {.purpose = Purpose::pin});
  CHECK(standings.champion() == fastest);
  CHECK(standings.due_for_confirmation({}) == std::vector<Id>{"d"});
  confirm("d", 8, false);
  CHECK(standings.champion() == "d");
  add("d", {.purpose = Purpose::unpin});
  CHECK(standings.champion() == fastest);
}

TEST_CASE_METHOD(History, "a new judge or baseline puts the champion up for confirmation") {
  --judge;
  confirm("a", 9);
  CHECK(standings.champion() == "a");
  CHECK(standings.due_for_confirmation({}) == std::vector<Id>{"a"});

  ++judge;
  confirm("a", 9);
  CHECK_FALSE(standings.outdated("a", {}));
  CHECK(standings.promotions().size() == 1);
  CHECK(standings.passed("a").confirmations == 2);
  CHECK(standings.outdated("a", {.baselines = {{.name = "PyTorch", .version = "3"}}}));
}

TEST_CASE_METHOD(History, "a new library outdates only the kernels that were built with another") {
  const Id library = GENERATE(Id(), library_version(), Id("an earlier one"));
  const Confirmation passed{.judgement = {.verdict = Verdict::ok}, .crowned = true};
  add("a", {.purpose = Purpose::confirm, .confirmation = passed, .library_version = library});
  CHECK(standings.due_for_confirmation({}).size() == (library == "an earlier one" ? 1 : 0));
}

}  // namespace kevo::test
