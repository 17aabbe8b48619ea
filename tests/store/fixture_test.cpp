// fixtures/ has an archive of each format, from a real search. Never change one: add another.
#include <catch2/catch.hpp>

#include "store/bundle/bundle.hpp"
#include "store/integrity.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using Ids = std::vector<Id>;

const Id reference = "1b6fd1a9deaf444d";
const Id champion = "04d6c8ba9eef8710";

struct Copy {
  explicit Copy(int format) {
    fs::copy(source_dir() / "tests/store/fixtures" / ("format-" + std::to_string(format)), folder);
  }

  ScratchFolder scratch;
  fs::path folder = scratch.path() / "archive";
};

TEST_CASE("an archive of every format opens whole") {
  const Copy copy(GENERATE(range(2, archive_format + 1)));
  const Archive archive(copy.folder);
  CHECK_THAT(check_integrity(archive).faults, Catch::Equals(std::vector<std::string>{}));

  const ProblemRecord record = archive.problems().at(0);
  CHECK(archive.contexts("twice").at(0).validation.baseline == plain_reference_name);
  CHECK(archive.problem("twice", record.version)->dims.at(0).max == 16384);
  CHECK(archive.counters(record).code_replies == 2);
  CHECK_THAT(archive.search_state(), Contains(champion));

  const Kernel kernel = archive.kernel(champion).value();
  CHECK_THAT(kernel.candidate.source, Contains("2 * a.x[i]"));
  CHECK(kernel.candidate.knobs.at("STEP") == 1);
  CHECK(archive.children(reference, 9).ids.size() == 2);
  CHECK(archive.idea(kernel.idea)->text == "Multiply by two in one pass over the vector.");
  CHECK_THAT(archive.prompt(kernel.prompt)->text(), Contains("Doubles a vector"));
  CHECK_THAT(archive.reply(kernel.prompt)->text, Contains(kernel.candidate.source));

  const Judgement judgement = archive.standing(record.context, champion).value();
  CHECK(judgement.measurement->time_ms == 0.030206);
  CHECK(archive.kernel_with_code(record.context, judgement.code_hash) == champion);
  CHECK(archive.standings(record)->confirmation(champion)->time_ms.value == 0.02947);
  CHECK(archive.standings(record)->champion() == champion);
  CHECK(archive.fastest_kernels("twice", record.context, 1).ids == Ids{champion});
  CHECK(archive.best_ideas("twice", 1).ids == Ids{kernel.idea});
  const KernelFilter wrong{.context = record.context, .verdict = Verdict::wrong};
  CHECK_THAT(archive.newest_kernels("twice", wrong, 9).ids.at(0), Contains("93b70f584d"));
  int replies = 0;
  archive.scan_costs("twice", 0, [&](const ReplyCost& cost) { replies += cost.model == "agent"; });
  CHECK(replies == 3);

  CHECK(archive.jobs().at(0).kernel.id == "02aa47b07c2482c6");
  CHECK(archive.open_prompts().at(1).kind == PromptKind::repair);

  CHECK(archive.interruptions(0, 9).at(0).kind == "outage");
  CHECK_THAT(archive.ledger(), Contains("spent"));
  CHECK(archive.loaded_from(archive.loaded_kernels("twice", 1).ids.at(0)) == "other.kevo");
}

TEST_CASE("a bundle of format 1 can be read") {
  const ShippedChampion read = read_champion(source_dir() / "tests/store/fixtures/format-1.kevo");
  CHECK(read.kernel.id == champion);
  CHECK(read.replies == 3);
}

}  // namespace
}  // namespace kevo::test
