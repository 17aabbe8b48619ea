#include "tests/search/rig.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "tests/benchmarks/simulation/night.hpp"
#include "tests/support/harness.hpp"
#include "util/error.hpp"
#include "util/files.hpp"

namespace kevo::test {

const Files& templates() {
  static const Files files = simulation::read_templates(source_dir() / "etc" / "prompts");
  return files;
}

Problem cuda_problem(const std::string& name) {
  return {.name = name,
          .description = "Doubles a vector.",
          .dims = {{.name = "N", .min = 4096, .max = 4096}},
          .inputs = {{.name = "x", .shape = {"N"}}},
          .outputs = {{.name = "y", .shape = {"N"}}},
          .cases = {{.dims = {{"N", 4096}}}},
          .files = {{"reference.cu", source_named("the_reference")}},
          .version = id_of({name})};
}

Validation hopper() {
  return {.environment = {.device = "Test GPU", .architecture = "sm_90a", .multiprocessors = 132},
          .baseline = "cuBLAS",
          .baseline_ms = 7.25};
}

std::string source_named(const std::string& name, const std::string& knob_lines) {
  return knob_lines + "__global__ void " + name + "(Args a) {}\n" +
         "__host__ __device__ void plan(Plan& p, Args a) {\n  LAUNCH(p, " + name + ", {}, a);\n}\n";
}

std::string fenced(const std::string& source) {
  return "```cuda\n" + source + "```\n";
}

Judgement timed(double time_ms, const InstructionMix& instructions) {
  return {.verdict = Verdict::ok,
          .measurement = Measurement{.time_ms = time_ms,
                                     .floor_ms = 0.5,
                                     .resources = {.instructions = instructions},
                                     .digest = "Bound by latency."}};
}

Rig::Rig(const SearchSettings& chosen) : settings(chosen) {
  restart();
}

Step Rig::keep(Step step) {
  records.keep(step);
  for (const Job& job : step.jobs) purposes[job.kernel.id] = job.purpose;
  ++now;
  return step;
}

void Rig::restart() {
  search = std::make_unique<Search>(settings, templates(), records, search ? search->save() : "");
  for (const auto& [name, problem] : entered) keep(search->enter(problem, validation, now));
}

Step Rig::enter(const Problem& problem) {
  entered[problem.name] = problem;
  return keep(search->enter(problem, validation, now));
}

Kernel Rig::begin(const Problem& problem) {
  Kernel reference = enter(problem).jobs.at(0).kernel;
  judge(reference, timed(100));
  crown(reference);
  return reference;
}

Kernel Rig::plant(const std::string& source, const Judgement& judgement,
                  const std::string& problem) {
  Kernel kernel = keep(search->submit(problem, source, "", now)).jobs.at(0).kernel;
  judge(kernel, judgement);
  return kernel;
}

Step Rig::propose(const std::vector<std::string>& problems) {
  return keep(search->propose(problems, models, now));
}

Prompt Rig::ideas_prompt_on(const Kernel& parent) {
  for (int tries = 0; tries < 500; ++tries) {
    Prompt prompt = propose({parent.problem}).prompts.at(0);
    if (prompt.kind == PromptKind::ideas && prompt.kernel == parent.id) return prompt;
  }
  throw Error("the kernel was never chosen as a parent");
}

Step Rig::reply(const Prompt& prompt, const std::string& text, Ending ending) {
  return keep(
      search->on_reply(prompt, {.prompt = prompt.id, .text = text, .ending = ending}, models, now));
}

Kernel Rig::implement(const std::string& idea, const std::string& source) {
  const Prompt prompt = keep(search->suggest("scale", idea, models, now)).prompts.at(0);
  return reply(prompt, fenced(source)).jobs.at(0).kernel;
}

Step Rig::judge(const Kernel& kernel, const Judgement& judgement) {
  Step step = keep(search->on_judged({kernel, purposes.at(kernel.id)}, judgement, models, now));
  records.judgements[{context(kernel.problem), kernel.id}] = judgement;
  return step;
}

Step Rig::confirm(const Kernel& kernel, const Confirmation& confirmation) {
  Step step;
  if (confirmation.judgement.verdict != Verdict::ok) {
    step = keep(search->on_failed(kernel, confirmation.judgement, models, now));
  }
  records.confirm(context(kernel.problem), kernel, confirmation);
  search->follow_standings(kernel.problem);
  return step;
}

std::optional<Id> Rig::contender() const {
  const std::vector<Id> all = search->contenders("scale");
  return all.empty() ? std::nullopt : std::optional(all[0]);
}

Id Rig::context(const std::string& problem) const {
  return context_id(entered.at(problem), validation.environment);
}

Step Rig::crown(const Kernel& kernel) {
  return confirm(kernel, {.judgement = {.verdict = Verdict::ok}, .crowned = true});
}

std::vector<Kernel> Rig::tune_out(double time_ms) {
  std::vector<Kernel> variants;
  for (Step step; !(step = keep(search->tune({"scale"}, now))).empty();) {
    variants.push_back(step.jobs.at(0).kernel);
    judge(variants.back(), timed(time_ms));
  }
  return variants;
}

int Rig::holders(const Id& kernel, const std::string& problem) const {
  int count = 0;
  for (const IslandView& island : search->islands(problem)) {
    count += static_cast<int>(std::ranges::count(island.elites, kernel, &Elite::kernel));
  }
  return count;
}

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

int run_shell(const std::string& command, std::string& output) {
  const ScratchFolder scratch;
  const std::filesystem::path log = scratch.path() / "output";
  const int status = std::system(("(" + command + ") >'" + log.string() + "' 2>&1").c_str());
  output = read_file(log);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace kevo::test
