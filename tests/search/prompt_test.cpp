#include <catch2/catch.hpp>

#include "evo/prompts/prompt_writer.hpp"
#include "evo/types/signature.hpp"
#include "tests/search/rig.hpp"
#include "tests/support/harness.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

using namespace kevo;
using namespace kevo::test;

namespace {

PromptInputs full_inputs() {
  const Kernel parent{.candidate = {source_named("the_parent"), {{"THREADS", 512}}}};
  return {.parent = {parent, timed(1.375).measurement},
          .tried = {{.text = "An old idea", .attempts = 2, .gain = 0.5}},
          .ideas = 4,
          .categories = {Category::fusion},
          .idea = "Use wgmma and TMA on the tensor cores",
          .feedback = "It went wrong"};
}

/// The fenced blocks in this language of the techniques for a device, each after those it needs.
std::string snippets(const Environment& where, const std::string& language) {
  const Playbook playbook(templates());
  std::vector<const Technique*> techniques = playbook.suited_to(where);
  std::ranges::sort(techniques, {}, [](const Technique* each) { return each->needs.size(); });
  std::string code;
  for (const Technique* technique : techniques) {
    bool inside = false;
    for (const std::string_view line : split(technique->text, '\n')) {
      if (line.starts_with("```")) {
        inside = line.substr(3) == language;
      } else if (inside) {
        code.append(line).append("\n");
      }
    }
  }
  return code;
}

std::string uses(const std::string& file) {
  return read_file(source_dir() / "tests" / "search" / "playbook" / file);
}

}  // namespace

TEST_CASE("a template fills fields and sections, and leaves code alone") {
  const Fields fields{{"a", "{{b}}"}, {"b", ""}};
  CHECK(render("{{a}} {{#a}}yes{{#b}}no{{/b}}{{/a}} {{^b}}not{{/b}}", fields, "t") ==
        "{{b}} yes not");
  CHECK(render("x\n{{#b}}\nno\n{{/b}}\ny", fields, "t") == "x\ny");
  CHECK(render("int m[1][2] = {{1, 2}}; {{", fields, "t") == "int m[1][2] = {{1, 2}}; {{");
}

TEST_CASE("a faulty override is refused at start-up, by name") {
  const auto [path, text] = GENERATE(table<std::string, std::string>(
      {{"code.md", "{{#fault}}{{no_such_field}}{{/fault}}"},
       {"cpu/contract.md", "{{#advice}} never closed"},
       {"ideas.md", "{{/advice}}"},
       {"branches.md", "no sections"},
       {"playbook/mine.md", "title: Mine\nfor: cpu\nkeywords: x\nexample: none.cpp\n\nText"},
       {"playbook/mine.md", "title: Mine\nfor: hopper\nkeywords: x\n\nText"}}));
  Files overridden = templates();
  overridden[path] = text;
  CHECK_THROWS_WITH(PromptWriter(overridden), Catch::Contains(path));
  overridden = templates();
  overridden.erase("repair.md");
  CHECK_THROWS_WITH(PromptWriter(overridden), Catch::Contains("repair.md"));
}

TEST_CASE("a prompt carries the contract, the device, the parent and what was tried") {
  const PromptWriter writer(templates());
  const ProblemInfo info{cuda_problem(), hopper()};
  const PromptText text = writer.write(PromptKind::ideas, info, full_inputs(), 100'000);
  CHECK(has(text.stable, trim(signature(info.problem))));
  for (const char* part : {"LAUNCH(p", "Test GPU", "132 multi", "the_reference", "class is fp32"}) {
    CHECK_THAT(text.stable, Catch::Contains(part));
  }
  for (const char* part : {"the_parent", "THREADS=512", "1.375 ms", "0.5 ms", "7.25 ms",
                           "Bound by latency", "(2 times as slow) An old idea"}) {
    CHECK_THAT(text.request, Catch::Contains(part));
  }
  CHECK(writer.write(PromptKind::repair, info, {}, 100'000).stable == text.stable);
}

TEST_CASE("the playbook offers only what the device has") {
  const PromptWriter writer(templates());
  ProblemInfo info{cuda_problem(), hopper()};
  const auto request = [&] {
    return writer.write(PromptKind::code, info, full_inputs(), 100'000).request;
  };
  for (const char* part : {"<kevo/sm90.cuh>", "wgmma_begin(d)", "tma_load(", "dynamic_shared<"}) {
    CHECK_THAT(request(), Catch::Contains(part));
  }
  for (const char* architecture : {"sm_80", "sm_89", "sm_120"}) {
    info.validation.environment.architecture = architecture;
    CHECK_FALSE(has(request(), "wgmma_begin"));
    CHECK(has(request(), "mma(sums, "));
  }
  const auto whole = [&] {
    return writer.write(PromptKind::code, info, full_inputs(), 100'000).stable + request();
  };
  info.validation.environment.architecture = "sm_89";
  CHECK_FALSE(has(whole(), "<kevo/sm90"));
  info.validation.environment.compiler = "NVRTC 12.4";
  CHECK_FALSE(has(whole(), "<kevo/"));
  info.problem.target = info.validation.environment.target = Target::cpu;
  CHECK_FALSE(has(request(), "asm"));
}

TEST_CASE("a first kernel's prompt shows the tensor cores if the problem has much arithmetic") {
  ProblemInfo info{cuda_problem(), hopper()};
  const auto request = [&](const std::string& flops) {
    info.problem.flops = flops;
    const PromptInputs inputs{.idea = "Be quick", .opening = true};
    return PromptWriter(templates()).write(PromptKind::code, info, inputs, 100'000).request;
  };
  CHECK_FALSE(has(request(""), "wgmma_begin"));
  CHECK(has(request("1000000000000"), "wgmma_begin"));
}

TEST_CASE("a prompt names the problem's headers, and quotes only those in its own folder") {
  ProblemInfo info{cuda_problem(), hopper()};
  info.problem.files["mine/rope.cuh"] = "the_rotation";
  info.problem.header_folders = {{"mine/", "", {{"rope.cuh", ""}}},
                                 {"/opt/x/", "Use its layouts.", {{"cute/a.hpp", ""}}}};
  const std::string text =
      PromptWriter(templates()).write(PromptKind::code, info, {}, 100'000).stable;
  for (const char* part : {"`<rope.cuh>`", "the_rotation", "`<cute/...>`. Use its layouts."}) {
    CHECK_THAT(text, Catch::Contains(part));
  }
}

TEST_CASE("a prompt fits its model, and sheds the playbook before the parent") {
  const PromptWriter writer(templates());
  const ProblemInfo info{cuda_problem(), hopper()};
  const PromptKind kind = GENERATE(PromptKind::ideas, PromptKind::code, PromptKind::repair);
  PromptInputs inputs = full_inputs();
  const auto prompt_within = [&](std::int64_t tokens) {
    const PromptText text = writer.write(kind, info, inputs, tokens);
    return Prompt{.stable = text.stable, .request = text.request}.text();
  };
  CHECK(has(prompt_within(4000), trim(inputs.parent.kernel.candidate.source)));
  inputs.parent.kernel.candidate.source += std::string(60'000, 'x');
  for (const std::int64_t tokens : {1, 50, 1000, 3000, 8000, 24'000}) {
    CHECK(estimate_tokens(prompt_within(tokens)) <= tokens);
  }
  CHECK(has(prompt_within(3000), "Answer with"));
}

TEST_CASE("the playbook's CUDA snippets assemble for their architectures") {
  if (std::string_view(KEVO_NVCC).empty()) return mark_skipped("no CUDA toolkit");
  const ScratchFolder scratch;
  for (const std::string architecture : {"80", "90a"}) {
    write_file(scratch.path() / "all.cu",
               "#include <cuda_fp16.h>\n#include <kevo/sm" +
                   std::string(architecture == "90a" ? "90" : "80") +
                   ".cuh>\nusing namespace kevo;\n" +
                   snippets({.architecture = "sm_" + architecture}, "cuda"));
    std::string output;
    const int status =
        run_shell("cd '" + scratch.path().string() +
                      "' && '" KEVO_NVCC "' -std=c++20 -cubin --keep-device-functions all.cu -I'" +
                      (source_dir() / "etc/include").string() + "' -gencode=arch=compute_" +
                      architecture + ",code=sm_" + architecture,
                  output);
    INFO(output);
    CHECK(status == 0);
  }
}

TEST_CASE("the playbook's CPU snippets compute what they say") {
  const ScratchFolder scratch;
  write_file(scratch.path() / "all.cpp",
             snippets({.target = Target::cpu}, "cpp") + uses("uses.inc"));
  std::string output;
  const int status =
      run_shell("cd '" + scratch.path().string() +
                    "' && '" KEVO_CXX "' -std=c++20 -O2 -march=native all.cpp && ./a.out",
                output);
  INFO(output);
  CHECK(status == 0);
}

TEST_CASE("a problem's rules are in every prompt") {
  ProblemInfo info{cuda_problem(), hopper()};
  info.problem.rules = {true, {"__expf"}, {"Keep it under 200 lines."}};
  for (const PromptKind kind : {PromptKind::ideas, PromptKind::code, PromptKind::repair}) {
    const PromptText text = PromptWriter(templates()).write(kind, info, full_inputs(), 4000);
    CHECK_THAT(text.stable, Catch::Contains("the same bits") && Catch::Contains("`__expf`") &&
                                Catch::Contains("- Keep it under 200 lines."));
  }
}
