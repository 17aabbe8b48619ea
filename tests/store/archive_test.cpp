#include <catch2/catch.hpp>

#include "evo/types/headers.hpp"
#include "tests/store/evidence.hpp"
#include "util/files.hpp"

namespace kevo {
namespace {

using Ids = std::vector<Id>;

Kernel kernel_of(const std::string& source, std::int64_t knob = 1) {
  const Candidate candidate{.source = source, .knobs = {{"K", knob}}};
  return {.id = kernel_id("p", candidate), .problem = "p", .candidate = candidate};
}

Judgement timed(double ms, const Id& code_hash = "code") {
  return {
      .verdict = Verdict::ok, .measurement = Measurement{.time_ms = ms}, .code_hash = code_hash};
}

ProblemRecord record_in(const Id& context) {
  return {.name = "p", .version = "v", .context = context};
}

struct Fixture {
  Fixture() {
    commit([](Batch& batch) { batch.put_problem(record_in("here"), {}); });
  }

  ScratchFolder scratch;
  std::optional<Archive> archive{scratch.path() / "archive"};

  void reopen() { archive.emplace(scratch.path() / "archive"); }

  template <class Change>
  void commit(Change change) {
    Batch batch(*archive);
    change(batch);
    batch.commit();
  }

  void judge(const Kernel& kernel, const Judgement& judgement, const Provenance& provenance = {},
             const Id& context = "here") {
    commit([&](Batch& batch) {
      test::put_screening(batch, record_in(context), kernel, judgement, provenance);
    });
  }

  void confirm(const Kernel& kernel, const Confirmation& confirmation) {
    const Id rival = archive->standings("p", "here")->fastest();
    commit([&](Batch& batch) {
      test::put_confirmation(batch, record_in("here"), kernel, confirmation, 7, rival);
    });
  }
};

TEST_CASE_METHOD(Fixture, "a batch writes nothing until it is committed") {
  Batch(*archive).queue_job(kernel_of("a"), Purpose::submit, {});
  CHECK_FALSE(archive->kernel(kernel_of("a").id));
  CHECK(archive->jobs().empty());
  CHECK(archive->counters(record_in("here")).kernels == 0);
}

TEST_CASE_METHOD(Fixture, "work in progress is there after a restart") {
  const Prompt prompt{.id = "q", .problem = "p", .stable = "contract", .request = "ideas?"};
  commit([&](Batch& batch) {
    batch.queue_job(kernel_of("first"), Purpose::submit, {.round = "q", .repairs = 1});
    batch.queue_job(kernel_of("second"), Purpose::submit, {});
    batch.open_prompt(prompt, {}, {});
    batch.put_search_state("islands");
  });
  archive->put_reply({.prompt = "q", .text = "1. tile"});
  archive->put_ledger("spent");
  reopen();

  const auto pending = archive->jobs();
  REQUIRE(pending.size() == 2);
  CHECK(pending[0].kernel.candidate.source == "first");
  CHECK(pending[0].provenance.repairs == 1);
  CHECK(pending[0].purpose == Purpose::submit);
  CHECK(archive->prompt("q")->text() == prompt.text());
  CHECK(archive->reply("q")->text == "1. tile");
  CHECK(archive->search_state() == "islands");
  CHECK(archive->ledger() == "spent");

  commit([&](Batch& batch) {
    batch.close_prompt(archive->open_prompts().at(0), Ending::complete);
    batch.finish_job(pending[0], timed(1));
  });
  CHECK(archive->open_prompts().empty());
  CHECK(archive->jobs().size() == 1);
}

TEST_CASE_METHOD(Fixture, "a source is stored once for all its knob variants") {
  for (const int knob : {1, 2, 3}) judge(kernel_of("source", knob), timed(knob));
  CHECK(archive->kernel(kernel_of("source", 2).id)->candidate.source == "source");
  archive.reset();
  CHECK(Database(scratch.path() / "archive", {}).range("text/", 10).size() == 1);
}

TEST_CASE_METHOD(Fixture, "a repeated kernel keeps its first record and judgement") {
  Kernel kernel = kernel_of("a");
  judge(kernel, timed(2));
  kernel.origin = Origin::model;
  judge(kernel, timed(1));
  CHECK(archive->kernel(kernel.id)->origin == Origin::user);
  CHECK(archive->standing("here", kernel.id)->measurement->time_ms == 2);
  CHECK(archive->counters(record_in("here")).kernels == 1);
  CHECK(archive->counters(record_in("here")).verdicts.at("ok") == 1);
  CHECK(archive->jobs().empty());
}

TEST_CASE_METHOD(Fixture, "times of different contexts are never ranked together") {
  judge(kernel_of("slow"), timed(10, "x"));
  judge(kernel_of("fast"), timed(0.5, "y"));
  judge(kernel_of("middling"), timed(2, "z"));
  judge(kernel_of("abroad"), timed(0.1, "w"), {}, "elsewhere");
  CHECK(archive->fastest_kernels("p", "here", 10).ids ==
        Ids{kernel_of("fast").id, kernel_of("middling").id, kernel_of("slow").id});
  CHECK(archive->counters(record_in("here")).verdicts.at("ok") == 3);
  CHECK(archive->kernel_with_code("here", "y") == kernel_of("fast").id);
  CHECK_FALSE(archive->kernel_with_code("elsewhere", "y"));
  CHECK_FALSE(archive->standing("elsewhere", kernel_of("fast").id));
}

TEST_CASE_METHOD(Fixture, "pages give every kernel once, newest first") {
  Ids expected;
  for (int knob = 0; knob < 20; ++knob) {
    judge(kernel_of("a", knob), timed(1));
    expected.insert(expected.begin(), kernel_of("a", knob).id);
  }
  Ids seen;
  Page page;
  do {
    page = archive->newest_kernels("p", 7, page.next);
    seen.insert(seen.end(), page.ids.begin(), page.ids.end());
  } while (!page.next.empty());
  CHECK(seen == expected);
  CHECK(archive->ids_starting_with(RecordKind::kernel, seen[3].substr(0, 9), 5) == Ids{seen[3]});
}

TEST_CASE_METHOD(Fixture, "a failed confirmation overrules the first judgement") {
  const Kernel kernel = kernel_of("lucky");
  judge(kernel, timed(1));
  confirm(kernel, {.judgement = rejection(Verdict::wrong, "on fresh inputs")});
  CHECK(archive->standing("here", kernel.id)->verdict == Verdict::wrong);
  CHECK(archive->fastest_kernels("p", "here", 10).ids.empty());
  CHECK(archive->standings("p", "here")->champion().empty());
  CHECK(archive->counters(record_in("here")).verdicts.at("ok") == 0);
  CHECK(archive->counters(record_in("here")).verdicts.at("wrong") == 1);
}

TEST_CASE_METHOD(Fixture, "a failed confirmation takes its source's variants out of every list") {
  for (int knob = 1; knob <= 600; ++knob) judge(kernel_of("cheat", knob), timed(1));
  judge(kernel_of("honest"), timed(2));
  confirm(kernel_of("cheat"), {.judgement = rejection(Verdict::wrong, "on fresh inputs")});
  reopen();

  CHECK(archive->standing("here", kernel_of("cheat", 2).id)->verdict == Verdict::wrong);
  CHECK(archive->fastest_kernels("p", "here", 1).ids == Ids{kernel_of("honest").id});
  const KernelFilter right{.context = "here", .verdict = Verdict::ok};
  CHECK(archive->newest_kernels("p", right, 10).ids == Ids{kernel_of("honest").id});
}

TEST_CASE_METHOD(Fixture,
                 "a later screening is added to a failed one, and the judge's failure is none") {
  const Kernel kernel = kernel_of("starved");
  CHECK_THROWS(judge(kernel, rejection(Verdict::evaluator_error, "out of memory")));
  judge(kernel, rejection(Verdict::timeout, "too slow"));
  judge(kernel, timed(1));

  const std::vector<Evidence> log = archive->screenings("here", kernel.id);
  REQUIRE(log.size() == 2);
  CHECK(log[0].judgement->verdict == Verdict::timeout);
  CHECK(log[1].judge_version == judge_version);
  CHECK(archive->fastest_kernels("p", "here", 10).ids == Ids{kernel.id});
  CHECK(archive->counters(record_in("here")).verdicts ==
        std::map<std::string, std::int64_t>{{"ok", 1}, {"timeout", 0}});
}

TEST_CASE_METHOD(Fixture, "champions keep their history") {
  for (const char* source : {"old", "new", "tie"}) judge(kernel_of(source), timed(1));
  confirm(kernel_of("old"), {.judgement = timed(2), .crowned = true});
  confirm(kernel_of("new"), {.judgement = timed(1), .crowned = true});
  confirm(kernel_of("tie"), {.judgement = timed(1)});
  const auto promotions = archive->standings("p", "here")->promotions();
  REQUIRE(promotions.size() == 2);
  CHECK(promotions[0].kernel == kernel_of("old").id);
  CHECK(promotions[1].kernel == kernel_of("new").id);
  CHECK(archive->counters(record_in("here")).champions == 2);
  CHECK(archive->history("p").size() == 3);
  CHECK(archive->history("p", kernel_of("tie").id).at(0).rival == kernel_of("new").id);
}

TEST_CASE_METHOD(Fixture, "the funnel counts an implementation once, up to its first repair") {
  const Judgement wrong{.verdict = Verdict::wrong, .code_hash = "code"};
  const Judgement broken = rejection(Verdict::compile_error, "");
  judge(kernel_of("right at once"), timed(1), {.repairs = 0});
  judge(kernel_of("wrong"), wrong, {.repairs = 0});
  judge(kernel_of("wrong, mended"), timed(1), {.repairs = 1, .compiled = true});
  judge(kernel_of("broken"), broken, {.repairs = 0});
  judge(kernel_of("broken, then wrong"), wrong, {.repairs = 1});
  judge(kernel_of("broken, wrong, mended"), timed(1), {.repairs = 2, .compiled = true});
  judge(kernel_of("a knob variant"), timed(1));

  const Counters counters = archive->counters(record_in("here"));
  CHECK(counters.compiled_first_try == 2);
  CHECK(counters.compiled_within_one_repair == 3);
  CHECK(counters.verified_first_try == 1);
  CHECK(counters.verified_within_one_repair == 2);
}

TEST_CASE_METHOD(Fixture, "an idea moves in the ranking as its gain changes") {
  commit([](Batch& batch) {
    batch.put_idea({.id = "a", .problem = "p", .gain = 1.2});
    batch.put_idea({.id = "b", .problem = "p"});
    batch.put_idea({.id = "c", .problem = "p", .gain = 0.8});
  });
  CHECK(archive->best_ideas("p", 10).ids == Ids{"a", "c", "b"});
  commit([](Batch& batch) { batch.put_idea({.id = "b", .problem = "p", .gain = 11}); });
  CHECK(archive->best_ideas("p", 10).ids == Ids{"b", "a", "c"});
  CHECK(archive->counters(record_in("here")).ideas == 3);
}

TEST_CASE_METHOD(Fixture, "lineage and earlier versions of a problem are kept") {
  Kernel child = kernel_of("child");
  child.parents = {"mother", "father"};
  judge(child, timed(1));
  CHECK(archive->children("father", 10).ids == Ids{child.id});

  for (const std::string version : {"v1", "v2"}) {
    commit([&](Batch& batch) {
      batch.put_problem({.name = "p", .version = version}, {.name = "p", .description = version});
    });
  }
  REQUIRE(archive->problems().size() == 1);
  CHECK(archive->problems()[0].version == "v2");
  CHECK(archive->problem("p", "v1")->description == "v1");
}

TEST_CASE_METHOD(Fixture, "evidence records the library only for a kernel that includes it") {
  const bool includes = GENERATE(false, true);
  const Kernel kernel = kernel_of(includes ? "#include <kevo/sm80.cuh>" : "plain");
  judge(kernel, timed(1));
  reopen();
  CHECK(archive->screenings("here", kernel.id).at(0).library_version ==
        (includes ? library_version() : ""));
}

}  // namespace
}  // namespace kevo
