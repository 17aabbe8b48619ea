#include "tests/benchmarks/archive/filling.hpp"

#include <fmt/format.h>

#include <chrono>
#include <csignal>

#include "evo/tuning/random.hpp"
#include "store/batch.hpp"
#include "tests/store/evidence.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

constexpr int kernels_of_a_source = 20;
constexpr int sources_of_an_idea = 2;
constexpr Timestamp day_ms = 86'400'000;

class Filler {
 public:
  Filler(Archive& archive, int kernels)
      : record_(archive.problems().at(0)), kernels_(kernels), batch_(archive) {
    began_ = wall_time() - day_ms;
    for (int line = 0; line < 25; ++line) filler_ += "// " + words(5) + '\n';
  }

  Id add(int index) {
    now_ = began_ + day_ms * index / kernels_;
    const int variant = index % kernels_of_a_source;
    if (variant == 0) add_source(index / kernels_of_a_source);
    Kernel kernel = source_;
    kernel.candidate.knobs = {{"A", variant % 4}, {"B", variant / 4}};
    kernel.id = kernel_id(kernel.problem, kernel.candidate);
    kernel.created = now_;
    if (variant == 0) {
      source_.id = kernel.id;
    } else {
      kernel.origin = Origin::tuner;
      kernel.parents = {source_.id};
    }
    judge(kernel, 1 - static_cast<double>(index) / kernels_);
    if (index % 200 == 0) batch_.commit(Database::Sync::later);
    return kernel.id;
  }

  void finish() { batch_.commit(); }

 private:
  Id new_id() { return fmt::format("{:016x}", random_.next()); }

  std::string words(int count) {
    std::string text;
    for (int word = 0; word < count; ++word) text += new_id() + ' ';
    return text;
  }

  Id ask(PromptKind kind, const std::string& answer) {
    const Prompt prompt{.id = new_id(),
                        .problem = record_.name,
                        .kind = kind,
                        .model = "stand-in",
                        .stable = filler_,
                        .request = filler_ + words(10),
                        .kernel = champion_,
                        .created = now_};
    batch_.close_prompt(batch_.open_prompt(prompt, {}, {}), Ending::complete);
    batch_.put_reply({.prompt = prompt.id,
                      .model = prompt.model,
                      .text = answer,
                      .input_tokens = 6000,
                      .output_tokens = 2000,
                      .usd = 0.001,
                      .created = now_});
    return prompt.id;
  }

  void add_source(int number) {
    if (number % sources_of_an_idea == 0) {
      const std::string text = words(12);
      idea_ = new_id();
      batch_.put_idea({.id = idea_,
                       .problem = record_.name,
                       .text = text,
                       .category = static_cast<Category>(random_.below(8)),
                       .model = "stand-in",
                       .prompt = number % 8 == 0 ? ask(PromptKind::ideas, text) : Id(),
                       .parent_kernel = champion_,
                       .attempts = sources_of_an_idea,
                       .gain = 0.8 + random_.uniform() / 3,
                       .created = now_});
    }
    const std::string source = fmt::format(
        "// knob A: 0, 1, 2, 3\n// knob B: 0, 1, 2, 3, 4\n// {}\n{}void run(Args a) {{}}\n",
        words(4), filler_);
    source_ = {.problem = record_.name,
               .candidate = {.source = source},
               .origin = Origin::model,
               .model = "stand-in",
               .idea = idea_,
               .prompt = ask(PromptKind::code, source),
               .island = number % 3,
               .generation = generation_ + 1};
    if (!champion_.empty()) source_.parents = {champion_};
  }

  /// Times fall as the day goes on, but stay above the stand-in's.
  void judge(const Kernel& kernel, double share_left) {
    const double ms = 2 + 4 * share_left + 4 * random_.uniform();
    Judgement judgement{
        .verdict = Verdict::ok,
        .errors = {{"normal", random_.uniform()}, {"wide", random_.uniform()}},
        .measurement = Measurement{.time_ms = ms, .case_times_ms = {ms}, .floor_ms = 0.1},
        .stage_ms = {{"compile", 300}, {"time", 20}, {"verify", 10}}};
    if (random_.chance(0.1)) judgement = rejection(Verdict::wrong, "y[0] is wrong");
    judgement.code_hash = new_id();
    test::put_screening(batch_, record_, kernel, judgement);
    if (!judgement.measurement || ms > 0.98 * champion_ms_) return;

    const double speedup = record_.validation.baseline_ms / ms;
    const Confirmation confirmation{.judgement = judgement,
                                    .time_ms = {ms, ms, ms},
                                    .baseline = record_.validation.baseline,
                                    .baseline_ms = record_.validation.baseline_ms,
                                    .speedup = {speedup, speedup, speedup},
                                    .crowned = true};
    test::put_confirmation(batch_, record_, kernel, confirmation, now_, champion_);
    champion_ = kernel.id;
    champion_ms_ = ms;
    generation_ = kernel.generation;
  }

  ProblemRecord record_;
  int kernels_;
  Batch batch_;
  Random random_{0xf111};
  std::string filler_;
  Timestamp began_ = 0;
  Timestamp now_ = 0;
  Kernel source_;
  Id idea_;
  Id champion_;
  double champion_ms_ = 1e9;
  int generation_ = 0;
};

}  // namespace

Id fill_home(Rig& rig, int kernels) {
  rig.start();
  rig.ask("add", {{"problems", {rig_problem}}});
  rig.ask("pause", {});
  rig.end(SIGTERM);

  Archive archive(rig.archive());
  Filler filler(archive, kernels);
  Id middle;
  for (int index = 0; index < kernels; ++index) {
    const Id id = filler.add(index);
    if (index == kernels / 2) middle = id;
  }
  filler.finish();
  return middle;
}

}  // namespace kevo::bench
