#include <catch2/catch.hpp>

#include "store/bundle/merge.hpp"
#include "store/bundle/packing.hpp"
#include "store/integrity.hpp"
#include "tests/store/night.hpp"
#include "tests/support/harness.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using Ids = std::vector<Id>;

fs::path bundle_of(const Stock& stock, BundleScope scope = BundleScope::everything) {
  fs::path file = stock.scratch.path() / "p.kevo";
  write_bundle(pack(stock.archive, {"p"}, scope), file);
  return file;
}

MergeTally merge_into(Stock& stock, const fs::path& file, bool any_architecture = false) {
  const Bundle bundle = read_bundle(file);
  Merge merge(bundle, bundle.problems.at(0), stock.record, {"p.kevo", any_architecture});
  while (merge.step(stock.archive)) {
  }
  CHECK_THAT(check_integrity(stock.archive).faults, Catch::Equals(std::vector<std::string>{}));
  return merge.tally();
}

std::size_t keys_in(const Stock& stock) {
  return stock.archive.database().range("", SIZE_MAX).size();
}

struct Pair {
  Pair() { there.search(); }

  Stock there;
  Stock here;
};

TEST_CASE_METHOD(Pair, "a merge brings sources, ideas, prompts and replies exactly") {
  const MergeTally tally = merge_into(here, bundle_of(there));
  CHECK(std::tuple(tally.kernels, tally.ideas, tally.replies) == std::tuple(4, 1, 2));
  const Kernel champion = here.archive.kernel(there.champion.id).value();
  CHECK(champion.candidate.source == there.champion.candidate.source);
  CHECK(champion.parents == Ids{there.written.id});
  CHECK(here.archive.reply(champion.prompt)->text ==
        there.archive.reply(there.code_prompt.id)->text);
  const Idea idea = here.archive.idea(champion.idea).value();
  CHECK(here.archive.prompt(idea.prompt)->text() == there.ideas_prompt.text());
  CHECK(here.archive.loaded_from(idea.id) == "p.kevo");
}

TEST_CASE_METHOD(Pair, "a merge brings no figure, even to the same context, and ranks what waits") {
  REQUIRE(here.record.context == there.record.context);
  merge_into(here, bundle_of(there));
  CHECK_FALSE(here.archive.standing(here.record.context, there.champion.id));
  CHECK(here.archive.standings(here.record)->champion().empty());
  here.archive.scan_ideas("p", [](const Idea& idea) { CHECK_FALSE(idea.gain); });
  here.archive.scan_costs("p", 0,
                          [](const ReplyCost&) { FAIL("a loaded reply costs nothing here"); });
  CHECK(here.archive.loaded_kernels("p", 9).ids ==
        Ids{there.champion.id, there.written.id, there.failed.id});
}

TEST_CASE_METHOD(Pair, "merging twice, or back into the first archive, adds nothing") {
  merge_into(here, bundle_of(there));
  const std::size_t keys_here = keys_in(here);
  const std::size_t keys_there = keys_in(there);
  merge_into(here, bundle_of(there));
  merge_into(there, bundle_of(there));
  merge_into(there, bundle_of(here));
  CHECK(keys_in(here) == keys_here);
  CHECK(keys_in(there) == keys_there);
}

TEST_CASE_METHOD(Pair, "two searches that gave out the same ids are kept apart") {
  here.now = 5000;
  const bool merges_first = GENERATE(true, false);
  if (merges_first) merge_into(here, bundle_of(there));
  here.search();
  merge_into(here, bundle_of(there));
  for (const Stock* stock : {&here, &there}) {
    const Kernel kernel = here.archive.kernel(stock->written.id).value();
    CHECK(here.archive.idea(kernel.idea)->created == stock->idea.created);
    CHECK_THAT(here.archive.reply(kernel.prompt)->text, Contains(kernel.candidate.source));
  }
}

TEST_CASE_METHOD(Pair, "kernels for another architecture are left out with a note") {
  Stock other("sm_80");
  const Bundle bundle = read_bundle(bundle_of(there));
  Merge merge(bundle, bundle.problems.at(0), other.record, {"p.kevo"});
  merge.step(other.archive);
  CHECK_THAT(merge.notes().at(0), Contains("3 kernels for sm_90a") && Contains("sm_80"));
  CHECK(other.archive.newest_kernels("p", 9).ids.empty());
  CHECK(merge_into(other, bundle_of(there), true).to_judge == 3);
}

TEST_CASE_METHOD(Pair, "a champion's bundle has its lineage alone, and each text once") {
  const fs::path file = bundle_of(there, BundleScope::champions);
  const std::string text = read_file(file);
  CHECK_FALSE(contains(text, "broken"));
  for (const char* once : {"tiles of", "the contract"}) CHECK(text.find(once) == text.rfind(once));
  CHECK(read_file(bundle_of(there, BundleScope::champions)) == text);

  const ShippedChampion champion = read_champion(file);
  CHECK(kernel_id("p", champion.kernel.candidate) == there.champion.id);
  CHECK(champion.figures.authorship == "model-written");
  CHECK(champion.figures.time_ms.value == 3.5);
  CHECK(champion.replies == 2);
}

TEST_CASE_METHOD(Pair, "a bundle that is not as it was written is refused, with the reason") {
  const auto [from, to, reason] = GENERATE(table<std::string, std::string, std::string>(
      {{"kevo bundle 1", "kevo bundle 2", "Upgrade kevo"},
       {"kevo bundle", "hello", "is not a bundle"},
       {"\n", "\r\n", "line ends"},
       {"\nend\n", "\n", "cut short"},
       {"|tiles", "|piles", "has been changed"},
       {"\"K\":2", "\"K\":3", "the kernel has been changed"},
       {"\nidea {", "\nidea [", "damaged at line"},
       {"\nidea {", "\nnote {", "no line of a bundle"}}));
  const fs::path file = bundle_of(there);
  write_file(file, replace_all(read_file(file), from, to));
  CHECK_THROWS_WITH(read_bundle(file), Contains(reason));
}

TEST_CASE("every shipped bundle has a model-written champion of its built-in problem") {
  int count = 0;
  for (const auto& entry : fs::directory_iterator(source_dir() / "etc/champions")) {
    if (entry.path().extension() != bundle_extension) continue;
    const ShippedChampion champion = read_champion(entry.path());
    CHECK(champion.kernel.problem == entry.path().stem());
    CHECK(fs::exists(source_dir() / "etc/problems" / champion.kernel.problem));
    CHECK(champion.figures.authorship == "model-written");
    CHECK(champion.replies > 0);
    ++count;
  }
  CHECK(count >= 7);
}

}  // namespace
}  // namespace kevo::test
