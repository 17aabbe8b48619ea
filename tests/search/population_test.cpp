// Who enters the islands, who is tuned, and who is put to confirmation.
#include <catch2/catch.hpp>
#include <set>

#include "tests/search/rig.hpp"

using namespace kevo;
using namespace kevo::test;

namespace {

constexpr const char* many_knobs =
    "// knob A: 1, 2, 3, 4, 5, 6, 7, 8\n// knob B: 1, 2, 3, 4, 5, 6, 7, 8\n// knob C: 1, 2, 3, 4\n";

Problem seeded_problem() {
  Problem problem = cuda_problem();
  problem.files["seeds/first.cu"] = source_named("seed");
  problem.files["seeds/notes.txt"] = "not a kernel";
  return problem;
}

}  // namespace

TEST_CASE("generation 0 is the first contender, even when a seed is judged before it") {
  Rig rig;
  rig.entered["scale"] = seeded_problem();
  const Step step = rig.keep(rig.search->enter(seeded_problem(), rig.validation, 0));
  REQUIRE(step.jobs.size() == 2);
  CHECK(rig.propose().empty());
  rig.judge(step.jobs[1].kernel, timed(1));
  CHECK_FALSE(rig.contender());
  rig.judge(step.jobs[0].kernel, timed(100));
  CHECK(rig.contender() == step.jobs[0].kernel.id);
  rig.crown(step.jobs[0].kernel);
  CHECK(rig.contender() == step.jobs[1].kernel.id);
  rig.crown(step.jobs[1].kernel);
  CHECK_FALSE(rig.contender());
}

TEST_CASE("going without seeds is remembered, and a new seed is noticed") {
  Rig rig;
  CHECK(rig.search->enter(seeded_problem(), rig.validation, 0, false).jobs.size() == 1);
  rig.restart();
  CHECK(rig.search->enter(seeded_problem(), rig.validation, 0).empty());
  CHECK(rig.search->enter(seeded_problem(), rig.validation, 0, true).jobs.size() == 1);
  CHECK(rig.search->enter(seeded_problem(), rig.validation, 0).empty());
}

TEST_CASE("on another device the elites are judged again, and old times are not ranked") {
  Rig rig;
  const Kernel reference = rig.begin();
  const Kernel elite = rig.implement("Unroll", source_named("elite"));
  rig.judge(elite, timed(1, {{"wgmma", 1}}));

  rig.validation.environment.device = "Older GPU";
  const Step step = rig.keep(rig.search->enter(cuda_problem(), rig.validation, 0));
  REQUIRE(step.jobs.size() == 2);
  CHECK(step.jobs[0].kernel.id == reference.id);
  CHECK(rig.holders(elite.id) == 0);
  CHECK(rig.judge(step.jobs[1].kernel, rejection(Verdict::compile_error, "needs sm_90a")).empty());

  CHECK(rig.search->enter(cuda_problem(), hopper(), 0).empty());
  CHECK(rig.holders(elite.id) == 1);
}

TEST_CASE("a child lands on its own island and no other") {
  Rig rig({.islands = 3});
  rig.begin();
  std::set<int> used;
  for (int n = 0; n < 200 && used.size() < 3; ++n) {
    const Prompt prompt = rig.propose().prompts.at(0);
    if (prompt.kind != PromptKind::ideas || !used.insert(prompt.island).second) continue;
    const std::string name = "child" + std::to_string(n);
    const Prompt code = rig.reply(prompt, "1. " + name + "\n").prompts.at(0);
    const Kernel child = rig.reply(code, fenced(source_named(name))).jobs.at(0).kernel;
    rig.judge(child, timed(10));
    CHECK(rig.holders(child.id) == 1);
    CHECK(rig.search->islands("scale").at(prompt.island).elites.at(0).kernel == child.id);
  }
  CHECK(used.size() == 3);
}

TEST_CASE("only a verified kernel earns a place") {
  const Verdict verdict = GENERATE(Verdict::timeout, Verdict::crash, Verdict::wrong,
                                   Verdict::forbidden, Verdict::compile_error);
  Rig rig;
  rig.begin();
  const Kernel kernel = rig.implement("Unroll", source_named("doubtful"));
  CHECK(rig.holders(kernel.id) == 0);
  Judgement judgement = timed(0.001);
  judgement.verdict = verdict;
  rig.judge(kernel, judgement);
  CHECK(rig.holders(kernel.id) == 0);
  CHECK_FALSE(rig.contender());
  CHECK_FALSE(rig.records.ideas.at(kernel.idea).gain);
}

TEST_CASE("copies fill no grid") {
  Rig rig({.islands = 1});
  rig.begin();
  const Kernel original = rig.plant(source_named("original", "// knob A: 1, 2\n"), timed(5));
  Judgement repeat = timed(4.9, {{"mma", 1}});
  repeat.duplicate_of = original.id;
  CHECK(rig.holders(rig.plant(source_named("respelt", "// knob Z: 1, 2\n"), repeat).id) == 0);
  rig.judge(original, timed(5));

  const Kernel variant = rig.keep(rig.search->tune({"scale"}, 0)).jobs.at(0).kernel;
  rig.judge(variant, timed(4, {{"wgmma", 1}}));
  CHECK(rig.search->islands("scale")[0].elites.size() == 1);
  CHECK(rig.holders(variant.id) == 1);
  CHECK(rig.tune_out(9).empty());

  // The same machine code with new knobs is still worth tuning.
  rig.plant(source_named("loosened", "// knob A: 1, 2, 3\n"), repeat);
  CHECK(rig.tune_out(9).size() == 2);
}

TEST_CASE("a kernel that fails confirmation stops being a parent, and its family stays secret") {
  Rig rig;
  rig.begin();
  const Kernel honest = rig.plant(source_named("honest"), timed(8));
  const Kernel cheat = rig.implement("Skip the tail", source_named("cheat", many_knobs));
  rig.judge(cheat, timed(2));
  const Kernel late_variant = rig.keep(rig.search->tune({"scale"}, 0)).jobs.at(0).kernel;
  REQUIRE(rig.contender() == cheat.id);

  const Judgement caught{.verdict = Verdict::wrong,
                         .reason = "wrong on secret_family",
                         .feedback = "wrong on an undisclosed input",
                         .family = "secret_family",
                         .errors = {{"secret_family", 77}}};
  std::vector<Prompt> prompts = rig.confirm(cheat, {.judgement = caught}).prompts;
  CHECK(has(prompts.at(0).request, caught.feedback));
  rig.judge(late_variant, timed(1));

  CHECK(rig.holders(cheat.id) + rig.holders(late_variant.id) == 0);
  CHECK(rig.holders(honest.id) == 2);
  CHECK(rig.contender() == honest.id);
  CHECK(rig.search->tune({"scale"}, 0).empty());
  CHECK(rig.standings()->failed_families() == std::set<std::string>{"secret_family"});
  CHECK_FALSE(rig.records.ideas.at(cheat.idea).gain);

  const Kernel mended = rig.reply(prompts.at(0), fenced(source_named("mended"))).jobs.at(0).kernel;
  prompts.push_back(rig.judge(mended, caught).prompts.at(0));
  for (int n = 0; n < 20; ++n) {
    const Prompt asking = rig.propose().prompts.at(0);
    CHECK(asking.kernel != cheat.id);
    prompts.push_back(asking);
    prompts.push_back(rig.reply(asking, "1. idea" + std::to_string(n)).prompts.at(0));
  }
  for (const Prompt& prompt : prompts) CHECK_FALSE(has(prompt.text(), "secret_family"));
}

TEST_CASE("a kernel that is no faster is confirmed at most once") {
  Rig rig;
  rig.begin();
  rig.crown(rig.plant(source_named("champion"), timed(5)));
  rig.plant(source_named("equal"), timed(4.99));
  CHECK_FALSE(rig.contender());
  const Kernel lucky = rig.plant(source_named("lucky"), timed(4.9));
  REQUIRE(rig.contender() == lucky.id);
  rig.confirm(lucky, {.judgement = timed(5)});
  rig.judge(lucky, timed(4.9));
  CHECK_FALSE(rig.contender());
}

TEST_CASE("tuning ends, later for the best source and much later with no model") {
  const auto effort = [](double rival_ms, bool with_model) {
    Rig rig;
    if (!with_model) rig.models.clear();
    rig.begin();
    rig.plant(source_named("rival"), timed(rival_ms));
    rig.plant(source_named("tunable", many_knobs), timed(10));
    const std::vector<Kernel> variants = rig.tune_out(10);
    std::set<Id> distinct;
    for (const Kernel& variant : variants) distinct.insert(variant.id);
    CHECK(distinct.size() == variants.size());
    CHECK(rig.propose().empty() != with_model);
    return variants.size();
  };
  const std::size_t leading = effort(20, true);
  CHECK(effort(1, true) > 0);
  CHECK(2 * effort(1, true) < leading);
  CHECK(effort(20, false) > 2 * leading);
}

TEST_CASE("sources whose tuning is done leave room for a slower new one") {
  Rig rig;
  rig.begin();
  for (int source = 0; source < 15; ++source) {
    rig.plant(source_named("old" + std::to_string(source), many_knobs), timed(10));
    rig.tune_out(10);
  }
  const Kernel late = rig.implement("Unroll", source_named("late", many_knobs));
  rig.judge(late, timed(11));
  const std::vector<Kernel> variants = rig.tune_out(11);
  REQUIRE_FALSE(variants.empty());
  CHECK(variants[0].idea == late.idea);
}

TEST_CASE("a slow new approach is tuned and tried before it must compete") {
  Rig rig({.islands = 1});
  rig.begin();
  rig.plant(source_named("incumbent"), timed(2));
  const Kernel young = rig.implement("Use wgmma", source_named("young", many_knobs));
  rig.judge(young, timed(8, {{"wgmma", 1}}));
  const Kernel ordinary = rig.implement("Unroll", source_named("ordinary", many_knobs));
  rig.judge(ordinary, timed(8));

  const std::vector<Kernel> variants = rig.tune_out(9);
  CHECK_FALSE(variants.empty());
  for (const Kernel& variant : variants) CHECK(variant.idea == young.idea);
  int tries = 0;
  for (int step = 0; step < 20; ++step) {
    if (rig.propose().prompts.at(0).kernel == young.id) ++tries;
  }
  CHECK(tries >= 2);
  CHECK(tries < 10);
}
