// One step, from an ideas prompt to a verdict.
#include <catch2/catch.hpp>
#include <set>

#include "evo/search/idea_similarity.hpp"
#include "tests/search/rig.hpp"
#include "util/error.hpp"

using namespace kevo;
using namespace kevo::test;

TEST_CASE("ideas become differing branches, then kernels, then a measured effect") {
  Rig rig;
  const Kernel reference = rig.begin();
  const Prompt asking = rig.propose().prompts.at(0);
  const Step planned = rig.reply(asking, "1. [memory] Load float4 values.\n2. Unroll the loop.\n");
  REQUIRE(planned.ideas.size() == 2);
  REQUIRE(planned.prompts.size() == 4);
  CHECK(planned.ideas[0].category == Category::memory);
  CHECK(planned.ideas[1].category == Category::control);
  CHECK(planned.prompts[0].request != planned.prompts[1].request);
  CHECK(planned.prompts[0].stable == asking.stable);

  const Kernel child =
      rig.reply(planned.prompts[0], fenced(source_named("wide"))).jobs.at(0).kernel;
  CHECK(child.parents == std::vector{reference.id});
  CHECK(child.generation == 1);
  CHECK(child.model == "writer");
  rig.judge(child, timed(25));
  const Kernel twin = rig.reply(planned.prompts[1], fenced(source_named("bad"))).jobs.at(0).kernel;
  rig.judge(twin, rejection(Verdict::wrong, "y[0] is wrong"));

  const Idea idea = rig.records.ideas.at(planned.ideas[0].id);
  CHECK(idea.attempts == 2);
  CHECK(idea.failures == 1);
  CHECK(idea.passed == std::vector{child.id});
  CHECK(idea.gain == 4);
  CHECK(idea.best_kernel == child.id);
}

TEST_CASE("an idea's failures and gain are those of its kernels as they stand now") {
  simulation::Records records;
  const Idea idea{.operation = Operation::fresh,
                  .attempts = 4,
                  .failures = 1,
                  .passed = {"fast", "slow", "middle"},
                  .gain = 4,
                  .best_kernel = "fast"};
  const Judgement wrong = rejection(Verdict::wrong, "y[0] is wrong");
  records.judgements = {{{"edited", "fast"}, wrong},
                        {{"edited", "slow"}, timed(50)},
                        {{"edited", "middle"}, timed(40)}};
  Idea now = in_context(idea, records, "edited", 100);
  CHECK(now.failures == 2);
  CHECK(now.best_kernel == "middle");
  CHECK(now.gain == 2.5);

  records.judgements[{"edited", "slow"}] = records.judgements[{"edited", "middle"}] = wrong;
  now = in_context(idea, records, "edited", 100);
  CHECK(now.failures == 4);
  CHECK_FALSE(now.gain.has_value());
}

TEST_CASE("a rewording is told from a different idea on the same subject") {
  const auto [first, second, same] = GENERATE(table<std::string, std::string, bool>(
      {{"Use vectorized loads for the input", "Vectorise the input reads.", true},
       {"Tile the matrices in shared memory", "Use shared memory tiling of the matrices", true},
       {"Fuse the two passes into one", "Merge the two passes, so that there is one", true},
       {"Use vectorized loads", "Use vectorized stores", false},
       {"Keep the row in shared memory", "Keep the row in registers", false},
       {"Use mma with cp.async stages", "Use wgmma with TMA stages", false},
       {"Prefetch the next tile. Two buffers in shared memory hide the latency of global loads.",
        "Prefetching of the next tile. A second shared memory buffer overlaps loads with math.",
        true},
       {"Use a persistent kernel. Order the tiles in groups for L2 hits.",
        "Use a persistent kernel. Hide each epilogue behind the next main loop.", false},
       {"???", "!!!", false}}));
  CAPTURE(first, second);
  CHECK(is_rewording(first, second) == same);
}

TEST_CASE("a repeat is dropped before code is paid for, but only on its own lineage") {
  Rig rig;
  rig.begin();
  const Kernel parent = rig.implement("Tile the matrices in shared memory", source_named("tiled"));
  rig.judge(parent, timed(10));
  const Step first = rig.reply(rig.ideas_prompt_on(parent),
                               "1. Use shared memory tiling of the matrices\n"
                               "2. Use vectorized loads for the input\n"
                               "3. Vectorise the input reads\n");
  REQUIRE(first.ideas.size() == 1);
  CHECK(first.ideas[0].parents == std::vector{parent.idea});

  rig.restart();
  const Prompt again = rig.ideas_prompt_on(parent);
  CHECK(has(again.request, "Use vectorized loads for the input"));
  CHECK(rig.reply(again, "1. Vectorise the input reads\n").empty());

  const Kernel stranger = rig.plant(source_named("other"), timed(5));
  CHECK(rig.reply(rig.ideas_prompt_on(stranger), "1. Vectorise the input reads\n").ideas.size() ==
        1);
}

TEST_CASE("a model that has nothing new is rested, and asked again later") {
  Rig rig;
  rig.begin();
  int asked = 0;
  for (Step step; asked < 100 && !(step = rig.propose()).empty(); ++asked) {
    rig.reply(step.prompts.at(0), "I cannot think of anything.");
  }
  CHECK(asked == 8);
  rig.now += 3'600'000;
  CHECK_FALSE(rig.propose().empty());
}

TEST_CASE("repairs are bounded, whether the code or the reply is at fault") {
  Rig rig({.repairs = 2});
  rig.begin();
  const Kernel broken = rig.implement("Unroll", source_named("broken"));
  const Prompt first =
      rig.judge(broken, rejection(Verdict::compile_error, "no such name")).prompts.at(0);
  CHECK(first.kind == PromptKind::repair);
  CHECK(has(first.request, "no such name"));
  CHECK(has(first.request, "void broken("));

  const Prompt second = rig.reply(first, "Sorry, here is prose.").prompts.at(0);
  CHECK(has(second.request, "no such name"));
  const Kernel mended = rig.reply(second, fenced(source_named("mended"))).jobs.at(0).kernel;
  CHECK(mended.repairs == 2);
  CHECK(mended.parents == std::vector{broken.id});
  CHECK(mended.generation == broken.generation);
  CHECK(rig.judge(mended, rejection(Verdict::crash, "illegal address")).prompts.empty());
  CHECK(rig.records.ideas.at(broken.idea).failures == 3);
}

TEST_CASE("a kernel that fails while no model is at work is repaired once there is one") {
  Rig rig;
  rig.begin();
  const Kernel racy = rig.implement("Unroll", source_named("racy"));
  rig.judge(racy, timed(5));
  const auto models = std::exchange(rig.models, {});
  CHECK(rig.confirm(racy, {.judgement = rejection(Verdict::wrong, "a race")}).prompts.empty());

  rig.restart();
  rig.models = models;
  const Prompt repair = rig.propose().prompts.at(0);
  CHECK(repair.kind == PromptKind::repair);
  CHECK(repair.kernel == racy.id);
  CHECK(has(repair.request, "a race"));
  CHECK(rig.propose().prompts.at(0).kind == PromptKind::ideas);
}

TEST_CASE("a reply that did not end well is never compiled") {
  Rig rig;
  rig.begin();
  const Step suggested = rig.keep(rig.search->suggest("scale", "Unroll", rig.models, 0));
  const std::string code = fenced(source_named("draft"));
  CHECK(rig.reply(suggested.prompts.at(0), code, Ending::failed).empty());
  const Step cut = rig.reply(suggested.prompts.at(1), code, Ending::truncated);
  CHECK(cut.jobs.empty());
  CHECK(has(cut.prompts.at(0).request, "cut off"));
  const Step ideas =
      rig.reply(rig.propose().prompts.at(0), "1. Prefetch\n2. Use the", Ending::truncated);
  CHECK(ideas.ideas.size() == 1);
}

TEST_CASE("a child inherits tuned values, and falls back on its defaults before any repair") {
  Rig rig;
  rig.begin();
  const std::string knobs = "// knob THREADS: 128, 256\n";
  rig.plant(source_named("parent", knobs), timed(10));
  REQUIRE(rig.tune_out(5).size() == 1);

  const Kernel child = rig.implement("Unroll", source_named("child", knobs + "// knob U: 2, 4\n"));
  CHECK(child.candidate.knobs == KnobValues{{"THREADS", 256}, {"U", 2}});
  const Step retry = rig.judge(child, rejection(Verdict::compile_error, "static assertion"));
  CHECK(retry.prompts.empty());
  const Kernel plain = retry.jobs.at(0).kernel;
  CHECK(plain.candidate.knobs.at("THREADS") == 128);

  SECTION("which may work") {
    rig.judge(plain, timed(2.5));
    CHECK(rig.records.ideas.at(child.idea).gain == 2);
    CHECK(rig.records.ideas.at(child.idea).failures == 0);
    CHECK_FALSE(rig.tune_out(3).empty());
  }
  SECTION("or fail too") {
    CHECK(rig.judge(plain, rejection(Verdict::wrong, "wrong")).prompts.size() == 1);
    CHECK(rig.records.ideas.at(child.idea).attempts == 1);
  }
}

TEST_CASE("the user's idea goes first, even if it must wait for a model") {
  Rig rig;
  rig.begin();
  const Kernel best = rig.plant(source_named("best"), timed(3));
  const Step queued = rig.keep(rig.search->suggest("scale", "Use clusters", {}, 0));
  CHECK(queued.prompts.empty());
  rig.restart();
  const Step step = rig.propose();
  CHECK(step.ideas.at(0).id == queued.ideas.at(0).id);
  CHECK(step.ideas.at(0).origin == Origin::user);
  CHECK(step.prompts.at(0).kernel == best.id);
  CHECK(rig.propose().prompts.at(0).kind == PromptKind::ideas);
  CHECK_THROWS_AS(rig.search->suggest("scale", " \n", rig.models, 0), Error);
}

TEST_CASE("a problem at its floor yields its share") {
  Rig rig;
  rig.begin();
  rig.begin(cuda_problem("done"));
  rig.plant(source_named("perfect"), timed(0.505), "done");
  int for_done = 0;
  for (int step = 0; step < 200; ++step) {
    if (rig.propose({"scale", "done"}).prompts.at(0).problem == "done") ++for_done;
  }
  CHECK(for_done > 0);
  CHECK(for_done < 20);
}

TEST_CASE("the parts of a workload get effort by the time that each could save there") {
  Rig rig;
  for (const auto& [name, calls] : {std::pair{"seldom", 1}, {"often", 9}, {"done", 9}}) {
    Problem problem = cuda_problem(name);
    problem.calls = calls;
    rig.begin(problem);
  }
  rig.begin();
  rig.plant(source_named("perfect"), timed(0.505), "done");
  std::map<std::string, int> rounds;
  for (int step = 0; step < 200; ++step) {
    ++rounds[rig.propose({"seldom", "often", "done", "scale"}).prompts.at(0).problem];
  }
  // Of 200, they are due 15, 135, under 1 and 50.
  CHECK(rounds["seldom"] > 0);
  CHECK(rounds["often"] > 4 * rounds["seldom"]);
  CHECK(rounds["done"] < rounds["seldom"]);
  CHECK(std::abs(rounds["scale"] - 50) < 25);
}

TEST_CASE("the model that gains gets more of the work, after a restart too") {
  Rig rig({.repairs = 0});
  rig.models = {{.name = "good", .roles = {PromptKind::code}},
                {.name = "poor", .roles = {PromptKind::code}}};
  rig.begin();
  double time_ms = 90;
  for (int n = 0; n < 60; ++n) {
    const Kernel kernel = rig.implement("Try", source_named("k" + std::to_string(n)));
    if (kernel.model == "good") time_ms *= 0.95;
    rig.judge(kernel, timed(kernel.model == "good" ? time_ms : 95));
  }
  rig.restart();
  std::map<std::string, int> asked;
  for (int n = 0; n < 100; ++n) {
    ++asked[rig.search->suggest("scale", "Try", rig.models, 0).prompts.at(0).model];
  }
  CHECK(asked["good"] > 3 * asked["poor"]);
  CHECK(asked["poor"] > 0);
}

TEST_CASE("bad settings and a damaged state are refused") {
  const simulation::Records records;
  CHECK_THROWS_AS(Search({.islands = 0}, templates(), records, ""), Error);
  CHECK_THROWS_WITH(Search({}, templates(), records, "{\"campaigns\": 3"),
                    Catch::Contains("backup"));
}
