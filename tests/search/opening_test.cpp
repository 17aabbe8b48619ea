// The first kernels of a problem that has no reference kernel, or a baseline to port.
#include <catch2/catch.hpp>
#include <set>

#include "evo/prompts/listings.hpp"
#include "tests/search/rig.hpp"

using namespace kevo;
using namespace kevo::test;
using Catch::Contains;

namespace {

constexpr Timestamp hour_ms = 3'600'000;

Problem with_own_kernel(bool has_reference) {
  Problem problem = cuda_problem();
  if (!has_reference) problem.files.clear();
  problem.files["baseline.cu"] = "#include \"mine.h\"\nvoid baseline(Args a) { the_glue(); }";
  problem.files["mine.h"] = "#include \"detail/inner.cuh\"\nvoid the_header();";
  problem.files["detail/inner.cuh"] = "int the_inner_header;";
  problem.files["mine.cu"] = "__global__ void the_users_kernel() {}";
  problem.files["notes.h"] = "int not_included;";
  problem.baseline.sources = {"mine.cu"};
  return problem;
}

Problem torch_module() {
  Problem problem = cuda_problem();
  problem.files = {{"reference.py", "def reference(x): return the_wrapper(x)"},
                   {"model.py", "class TheModule: layer = nn.Linear(8, 8)"},
                   {"baseline.py", "def baseline(x): return the_timed_call(x)"}};
  return problem;
}

Kernel answer(Rig& rig, const Prompt& prompt, const std::string& name) {
  return rig.reply(prompt, fenced(source_named(name))).jobs.at(0).kernel;
}

void refuse(Rig& rig, const Step& round) {
  for (const Prompt& prompt : round.prompts) rig.reply(prompt, "", Ending::refused);
}

}  // namespace

TEST_CASE("a baseline with no reference is ported, and the search goes on from the port") {
  Rig rig;
  CHECK(rig.enter(with_own_kernel(false)).empty());
  CHECK_FALSE(rig.contender());
  const Step round = rig.propose();
  REQUIRE(round.prompts.size() == 2);
  CHECK(round.prompts[0].kind == PromptKind::code);
  CHECK(round.prompts[0].request != round.prompts[1].request);
  const std::string text = round.prompts[0].text();
  CHECK_THAT(text, Contains("the_glue") && Contains("the_header") && Contains("the_inner_header") &&
                       Contains("Port the baseline") && !Contains("not_included"));
  CHECK(text.find("the_users_kernel") == text.rfind("the_users_kernel"));
  CHECK(has(text, "the_users_kernel"));

  rig.restart();
  CHECK(rig.propose().empty());
  const Kernel port = answer(rig, round.prompts[0], "port");
  CHECK(port.parents.empty());
  rig.judge(port, timed(14.5));
  CHECK(rig.holders(port.id) == 2);
  CHECK(rig.records.ideas.at(port.idea).gain == 0.5);
  CHECK(rig.contender() == port.id);
  CHECK(rig.propose().empty());

  rig.judge(answer(rig, round.prompts[1], "slower"), timed(20));
  CHECK_THAT(rig.ideas_prompt_on(port).request, Contains("void port("));
}

TEST_CASE("a PyTorch module gets several different first kernels at once") {
  Rig rig;
  rig.enter(torch_module());
  const Step round = rig.propose();
  std::set<std::string> requests;
  for (const Prompt& prompt : round.prompts) {
    CHECK(prompt.kind == PromptKind::code);
    CHECK_THAT(prompt.text(), Contains("the_wrapper") && Contains("TheModule") &&
                                  Contains("mma_step<T>(") && !Contains("the_timed_call") &&
                                  !Contains("Port the"));
    requests.insert(prompt.request);
  }
  CHECK(requests.size() == 3);
}

TEST_CASE("with no reference, fresh designs and reseeded islands start from the definition") {
  Rig rig;
  rig.enter(torch_module());
  int made = 0;
  for (const Prompt& prompt : rig.propose().prompts) {
    rig.judge(answer(rig, prompt, "first" + std::to_string(++made)), timed(10));
  }
  int fresh_designs = 0;
  for (int step = 0; step < 60; ++step) {
    const Prompt asking = rig.propose().prompts.at(0);
    const Step planned = rig.reply(asking, "1. Try design" + std::to_string(step) + " now.");
    for (const Prompt& prompt : planned.prompts) {
      const Kernel kernel = answer(rig, prompt, "later" + std::to_string(++made));
      CHECK(kernel.parents.empty() == asking.kernel.empty());
      rig.judge(kernel, timed(12, {{"mma", made % 2}}));
    }
    if (asking.kernel.empty()) {
      ++fresh_designs;
      CHECK_THAT(asking.request, Contains("complete designs") && Contains("0.5 ms") &&
                                     !Contains("plain reference"));
    }
    rig.now += hour_ms;
  }
  CHECK(fresh_designs > 0);
  CHECK(rig.search->islands("scale").at(1).reseedings > 0);
}

TEST_CASE("a failed port is repaired, and then tried again in another way") {
  Rig rig({.branches = 1, .repairs = 2});
  rig.validation.baseline_ms = 100;  // no faster than the reference, and ported all the same
  const bool has_reference = GENERATE(false, true);
  if (has_reference) rig.begin(with_own_kernel(true));
  if (!has_reference) rig.enter(with_own_kernel(false));
  const Prompt first = rig.propose().prompts.at(0);
  const Prompt second = rig.reply(first, "No code here.").prompts.at(0);
  const Prompt third =
      rig.judge(answer(rig, second, "broken"), rejection(Verdict::wrong, "y[3] is wrong"))
          .prompts.at(0);
  CHECK_THAT(third.text(),
             Contains("y[3] is wrong") && Contains("void broken(") && Contains("the_users_kernel"));
  CHECK(rig.propose().empty());
  CHECK(rig.judge(answer(rig, third, "still"), rejection(Verdict::crash, "no")).prompts.empty());

  const Prompt again = rig.propose().prompts.at(0);
  CHECK(again.kind == PromptKind::code);
  CHECK(rig.records.ideas.at(again.idea).text != rig.records.ideas.at(first.idea).text);
}

TEST_CASE("ports that keep failing give way to the reference, or else slow down") {
  Rig rig;
  SECTION("with a reference") {
    const Kernel reference = rig.begin(with_own_kernel(true));
    refuse(rig, rig.propose());
    refuse(rig, rig.propose());
    const Prompt next = rig.propose().prompts.at(0);
    CHECK(next.kernel == reference.id);
    CHECK_FALSE(has(next.text(), "the_users_kernel"));
  }
  SECTION("without") {
    rig.enter(with_own_kernel(false));
    int rounds = 0;
    for (Step round; rounds < 100 && !(round = rig.propose()).empty(); ++rounds) refuse(rig, round);
    CHECK(rounds == 4);
    rig.now += hour_ms;
    CHECK(rig.propose().prompts.size() == 2);
  }
}

TEST_CASE("a port that is never answered does not hold up the search for ever") {
  Rig rig;
  rig.enter(with_own_kernel(false));
  rig.propose();
  rig.now += hour_ms;
  const Kernel port = answer(rig, rig.propose().prompts.at(0), "port");
  rig.judge(port, timed(10));
  rig.now += hour_ms;
  CHECK(rig.propose().prompts.at(0).kind == PromptKind::ideas);
}

TEST_CASE("the only port failing confirmation opens the search again") {
  Rig rig({.branches = 1, .repairs = 0});
  rig.enter(with_own_kernel(false));
  const Kernel port = answer(rig, rig.propose().prompts.at(0), "port");
  rig.judge(port, timed(10));
  rig.confirm(port, {.judgement = rejection(Verdict::wrong, "on other inputs")});
  const Prompt again = rig.propose().prompts.at(0);
  CHECK(again.kind == PromptKind::code);
  CHECK(again.kernel.empty());
}

TEST_CASE("no port is paid for where it would add nothing") {
  Rig rig;
  Problem problem = with_own_kernel(true);
  SECTION("the baseline only calls a library") {
    problem.files["mine.cu"] = "// no __global__ here\nvoid the_header() { cublasSscal(); }";
    rig.begin(problem);
  }
  SECTION("a kernel is already as fast as the baseline") {
    rig.begin(problem);
    rig.plant(source_named("mine"), timed(7.5));
  }
  CHECK(rig.propose().prompts.at(0).kind == PromptKind::ideas);
}

TEST_CASE("a huge header is cut, and crowds out no other file") {
  Problem problem = with_own_kernel(false);
  problem.files["mine.h"] += std::string(900'000, 'x');
  const std::string listing = baseline_listing(problem);
  CHECK(listing.size() < 100'000);
  CHECK_THAT(listing, Contains("only the start") && Contains("the_users_kernel") &&
                          Contains("the_inner_header"));
}

TEST_CASE("a prompt teaches a feature only where the problem uses it") {
  using Change = void (*)(Problem&);
  const auto [lesson, change] = GENERATE(table<std::string, Change>({
      {"Strided: `x`", [](Problem& p) { p.inputs[0].strides = {"2"}; }},
      {"tested at just that: `y`", [](Problem& p) { p.outputs[0].align = 4; }},
      {"Updated in place: `x`", [](Problem& p) { p.inputs[0].inout = true; }},
      {"PREPARED_BYTES", [](Problem& p) { p.inputs[0].constant = true; }},
      {"own data: `x`", [](Problem& p) { p.inputs[0].file = "x.npy"; }},
      {"sorted_offsets", [](Problem& p) { p.files["inputs.cpp"] = "int sorted_offsets;"; }},
      {"every mix of the ends", [](Problem& p) { p.dims[0].min = 1; }},
      {"(weight 3, warm cache)",
       [](Problem& p) { p.cases.push_back({p.cases[0].dims, {}, 3, CacheState::warm}); }},
  }));
  const auto first_prompt = [](const Problem& problem) {
    Rig rig;
    rig.begin(problem);
    return rig.propose().prompts.at(0).stable;
  };
  Problem problem = cuda_problem();
  CHECK_THAT(first_prompt(problem), !Contains(lesson));
  change(problem);
  CHECK_THAT(first_prompt(problem), Contains(lesson));
}

TEST_CASE("separate archives give their prompts and ideas different ids") {
  const auto first_prompt = [](const std::string& name, Timestamp now) {
    Rig rig;
    rig.now = now;
    Problem problem = torch_module();
    problem.name = name;
    rig.enter(problem);
    return rig.propose({name}).prompts.at(0);
  };
  std::set<Id> ids;
  for (const Prompt& each : {first_prompt("a", 1), first_prompt("a", 2), first_prompt("b", 1)}) {
    ids.insert({each.id, each.idea});
  }
  CHECK(ids.size() == 6);
}

TEST_CASE("agents open with one ambitious design, and take the next task if it fails") {
  Rig rig;
  rig.models[0].tool_use = ToolUse::conversation;
  rig.enter(torch_module());
  const Step round = rig.propose();
  REQUIRE(round.prompts.size() == 1);
  CHECK(has(round.prompts[0].request, "the best library would have"));
  CHECK(rig.propose().empty());

  refuse(rig, round);
  const Step next = rig.propose();
  REQUIRE(next.prompts.size() == 1);
  CHECK(has(next.prompts[0].request, "First simplify the mathematics"));
}
