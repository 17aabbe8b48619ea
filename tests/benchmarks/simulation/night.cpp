#include "tests/benchmarks/simulation/night.hpp"

#include <fmt/format.h>

#include "util/files.hpp"

namespace kevo::simulation {
namespace {

constexpr Timestamp reply_ms = 30'000;
/// A step is proposed while others are still open, as it is with concurrent calls.
constexpr std::size_t min_open_prompts = 2;
constexpr int evaluations_per_reply = 8;

std::vector<ModelChoice> models() {
  return {
      {.name = "simulated", .roles = {PromptKind::ideas, PromptKind::code, PromptKind::repair}}};
}

std::vector<std::string> problems() {
  return {Landscape::problem().name};
}

}  // namespace

Files read_templates(const std::filesystem::path& folder) {
  Files templates;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      templates[entry.path().lexically_relative(folder)] = read_file(entry.path());
    }
  }
  return templates;
}

Night::Night(const SearchSettings& settings, Files templates)
    : settings_(settings),
      templates_(std::move(templates)),
      random_{~settings.random_seed},
      landscape_(random_),
      context_(context_id(Landscape::problem(), Landscape::validation().environment)) {
  restart();
  use_device();
}

void Night::restart() {
  search_ =
      std::make_unique<Search>(settings_, templates_, records_, search_ ? search_->save() : "");
  take(search_->enter(Landscape::problem(), Landscape::validation(), now_));
}

void Night::advance() {
  do {
    now_ += reply_ms;
    if (prompts_.size() < min_open_prompts) take(search_->propose(problems(), models(), now_));
  } while (prompts_.empty());
  const Prompt prompt = std::move(prompts_.front());
  prompts_.pop_front();
  const Reply reply{.prompt = prompt.id, .text = answer(prompt), .output_tokens = 1000};
  take(search_->on_reply(prompt, reply, models(), now_));
  use_device();
}

void Night::take(const Step& step) {
  records_.keep(step);
  prompts_.insert(prompts_.end(), step.prompts.begin(), step.prompts.end());
  jobs_.insert(jobs_.end(), step.jobs.begin(), step.jobs.end());
}

void Night::use_device() {
  for (int turn = 0; turn < evaluations_per_reply; ++turn) {
    if (jobs_.empty()) take(search_->tune(problems(), now_));
    if (jobs_.empty()) break;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    judge(job);
  }
  for (std::vector<Id> ids; !(ids = search_->contenders(problems().front())).empty();) {
    confirm(records_.kernels.at(ids[0]));
  }
}

void Night::judge(const Job& job) {
  const Kernel& kernel = job.kernel;
  const Judgement judgement =
      landscape_.judge(program_in(kernel.candidate.source), kernel.candidate.knobs);
  take(search_->on_judged(job, judgement, models(), now_));
  records_.judgements[{context_, kernel.id}] = judgement;
}

void Night::confirm(const Kernel& kernel) {
  const Judgement& judgement = records_.judgements.at({context_, kernel.id});
  const double time = judgement.measurement->time_ms;
  const bool crowned = best_time_ == 0 || time < best_time_;
  if (crowned) best_time_ = time;
  const Confirmation confirmation{.judgement = judgement, .time_ms = {time}, .crowned = crowned};
  records_.confirm(context_, kernel, confirmation);
  search_->follow_standings(kernel.problem);
}

std::string Night::ideas_for(const Program& parent) {
  std::string text;
  for (int number = 0; number < settings_.ideas; ++number) {
    text += fmt::format("{}. {}\n", number + 1, words_for(imagine(parent, random_), random_));
  }
  return text;
}

std::string Night::answer(const Prompt& prompt) {
  const Program parent = program_in(records_.kernels.at(prompt.kernel).candidate.source);
  if (prompt.kind == PromptKind::ideas) return ideas_for(parent);
  const Program child =
      parent.broken ? repair(parent, random_)
                    : implement(parent, change_in(records_.ideas.at(prompt.idea).text), random_);
  return "```cpp\n" + source_of(child) + "```\n";
}

}  // namespace kevo::simulation
