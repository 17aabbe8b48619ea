#include <catch2/catch.hpp>

#include "store/keys.hpp"
#include "tests/store/evidence.hpp"
#include "tests/store/night.hpp"

namespace kevo::test {
namespace {

using Ids = std::vector<Id>;

TEST_CASE_METHOD(Stock, "a list can be filtered by each member of the filter") {
  search();
  const auto passing = [&](KernelFilter filter) {
    if (filter.context.empty()) filter.context = record.context;
    return archive.newest_kernels("p", filter, 10).ids;
  };
  CHECK(passing({}) == Ids{champion.id, failed.id, written.id, reference.id});
  CHECK(passing({.verdict = Verdict::wrong}) == Ids{failed.id});
  CHECK(passing({.island = 0}) == Ids{reference.id});
  CHECK(passing({.origin = Origin::tuner}) == Ids{champion.id});
  CHECK(passing({.verdict = Verdict::ok, .idea = idea.id}) == Ids{champion.id, written.id});
  CHECK(passing({.model = "other"}).empty());
  CHECK(passing({.since = failed.created}) == Ids{champion.id, failed.id});
  CHECK(passing({.context = "elsewhere", .judged_only = true}).empty());
  CHECK(
      archive.fastest_kernels("p", KernelFilter{.context = record.context, .model = "m"}, 10).ids ==
      Ids{champion.id, written.id});
}

TEST_CASE_METHOD(Stock, "a page that finds nothing stops early, and the next goes on") {
  const Kernel rare = add_kernel({.island = 7}, "rare", 1);
  const std::string common = row_of(KernelSummary{.created = now + 1});
  Database::Writes rows;
  for (int i = 0; i < 10'001; ++i) rows[keys::summary("p", "0/" + std::to_string(i))] = common;
  archive.database().write(rows);
  const Page first = archive.newest_kernels("p", KernelFilter{.island = 7}, 5);
  CHECK(first.ids.empty());
  const Page second = archive.newest_kernels("p", KernelFilter{.island = 7}, 5, first.next);
  CHECK(second.ids == Ids{rare.id});
  CHECK(second.next.empty());
}

TEST_CASE_METHOD(Stock, "a summary follows its kernel through confirmation") {
  search();
  Batch batch(archive);
  put_confirmation(batch, record, written, {.judgement = {.verdict = Verdict::crash}}, now);
  batch.commit();
  std::map<Id, Standing> standings;
  archive.scan_kernels(
      "p", 0, [&](const auto& kernel) { standings[kernel.id] = *kernel.in(record.context); });
  CHECK(standings[champion.id].time_ms == 3);
  CHECK_FALSE(standings[written.id].banned);
  CHECK(standings[written.id].verdict == Verdict::crash);
  CHECK(standings[written.id].time_ms == 0);
  CHECK(standings[failed.id].family == "ties");
}

TEST_CASE_METHOD(Stock, "costs come oldest first, from a time on") {
  search();
  const auto since = [&](Timestamp time) {
    std::vector<double> usd;
    archive.scan_costs("p", time, [&](const ReplyCost& cost) { usd.push_back(cost.usd); });
    return usd;
  };
  CHECK(since(0) == std::vector<double>{1, 2});
  CHECK(since(archive.reply(code_prompt.id)->created) == std::vector<double>{2});
}

TEST_CASE_METHOD(Stock, "an interruption that is noted again gains its end") {
  archive.note({.kind = "restart", .began = 5});
  archive.note({.kind = "outage", .subject = "m", .began = 9});
  archive.note({.kind = "outage", .subject = "m", .began = 9, .ended = 12});
  const auto all = archive.interruptions(0, 10);
  REQUIRE(all.size() == 2);
  CHECK(all[0].ended == 12);
  CHECK(archive.interruptions(6, 10).size() == 1);
}

TEST_CASE_METHOD(Stock, "a snapshot does not see later writes") {
  const Archive before = archive.snapshot();
  search();
  CHECK_FALSE(before.kernel(champion.id));
  CHECK(before.newest_kernels("p", 5).ids.empty());
}

}  // namespace
}  // namespace kevo::test
