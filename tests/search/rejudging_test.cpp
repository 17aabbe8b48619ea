// What becomes of a problem's kernels when it is edited, or its device or compiler changes.
#include <catch2/catch.hpp>

#include "tests/search/rig.hpp"

using namespace kevo;
using namespace kevo::test;

namespace {

using Ids = std::vector<Id>;

/// Many right kernels of one cell, so that only the fastest is an elite, and one that failed.
struct OldArchive : Rig {
  OldArchive() {
    begin();
    failed = plant(source_named("failed"), rejection(Verdict::compile_error, "too new")).id;
    fastest_first.resize(20);
    for (int i = 0; i < 20; ++i) {
      const int rank = i * 7 % 20;
      fastest_first[rank] = plant(source_named("k" + std::to_string(i)), timed(10 + rank)).id;
    }
  }

  Step change_compiler(const std::string& compiler) {
    validation.environment.compiler = compiler;
    return enter(cuda_problem());
  }

  /// Judges the step's kernels, and then up to `most` that an idle device is given.
  Ids judge_all(Step step, std::size_t most = 1000) {
    Ids judged;
    do {
      for (const auto& [kernel, purpose] : step.jobs) {
        if (kernel.origin != Origin::reference) judged.push_back(kernel.id);
        CHECK(judge(kernel, timed(kernel.id == failed ? 1 : 50)).empty());
      }
      restart();
    } while (judged.size() < most && !(step = keep(search->tune({"scale"}, now))).empty());
    return judged;
  }

  Ids everything() const {
    Ids all = fastest_first;
    all.push_back(failed);
    return all;
  }

  Ids fastest_first;
  Id failed;
};

}  // namespace

TEST_CASE_METHOD(OldArchive, "in a new context every old kernel is judged once, best first") {
  const Step entering = change_compiler("newer");
  CHECK(entering.jobs.size() == 2);
  CHECK(judge_all(entering) == everything());
  CHECK(holders(failed) > 0);
  CHECK(contender());
  CHECK(records.kernels.at(failed).origin == Origin::user);
}

TEST_CASE_METHOD(OldArchive, "a context that was soon left loses neither kernels nor their order") {
  judge_all(change_compiler("newer"), 1);
  CHECK(judge_all(change_compiler("newest")) == everything());
}

TEST_CASE_METHOD(OldArchive, "a context that comes back judges only what it has missed") {
  judge_all(change_compiler("newer"));
  const Kernel fast = plant(source_named("fast"), timed(0.5));
  const Kernel slow = plant(source_named("slow"), timed(70));
  CHECK(judge_all(change_compiler("")) == Ids{fast.id, slow.id});
}

TEST_CASE_METHOD(OldArchive, "old kernels share the device with tuning, and hold up no model") {
  judge_all(change_compiler("newer"), 1);
  plant(source_named("tunable", "// knob A: 1, 2, 3, 4, 5, 6\n// knob B: 1, 2, 3, 4, 5, 6\n"),
        timed(5));
  int old = 0;
  for (int turn = 0; turn < 18; ++turn) {
    const Kernel kernel = keep(search->tune({"scale"}, now)).jobs.at(0).kernel;
    old += kernel.candidate.knobs.empty() ? 1 : 0;
    judge(kernel, timed(5));
  }
  CHECK(old > 0);
  CHECK(old < 9);
  CHECK_FALSE(propose().prompts.empty());
}

TEST_CASE("with no reference, an edit is ported again only if no old kernel is still right") {
  Rig rig({.branches = 1});
  Problem problem = cuda_problem();
  problem.files = {{"baseline.cu", "__global__ void mine() {}"}};
  rig.enter(problem);
  const Prompt porting = rig.propose().prompts.at(0);
  rig.judge(rig.reply(porting, fenced(source_named("port"))).jobs.at(0).kernel, timed(7));

  problem.version = "edited";
  const Kernel port = rig.enter(problem).jobs.at(0).kernel;
  CHECK(rig.propose().empty());
  const bool still_right = GENERATE(true, false);
  rig.judge(port, still_right ? timed(7) : rejection(Verdict::wrong, "no longer"));
  CHECK(rig.propose().prompts.at(0).kind == (still_right ? PromptKind::ideas : PromptKind::code));
}

TEST_CASE_METHOD(Rig,
                 "of the old kernels that fail in a new context, only the champion is repaired") {
  begin();
  const Kernel slower = implement("Tile it.", source_named("tiled"));
  judge(slower, timed(20, {{"mma", 1}}));
  const Kernel best = implement("Fuse the two passes.", source_named("fused"));
  judge(best, timed(10));
  crown(best);

  validation.environment.compiler = "newer";
  REQUIRE(enter(cuda_problem()).jobs.size() == 3);
  const Judgement wrong = rejection(Verdict::wrong, "y[0] is off");
  CHECK(judge(slower, wrong).empty());
  const Step step = judge(best, wrong);
  REQUIRE(step.prompts.size() == 1);
  CHECK(step.prompts[0].kind == PromptKind::repair);
  CHECK(step.prompts[0].kernel == best.id);
}
