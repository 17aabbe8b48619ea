#include "tests/report/made_up_night.hpp"

#include "daemon/scheduling/event.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"

#include "tests/store/evidence.hpp"

namespace kevo::test {
namespace {

constexpr double baseline_ms = 10;

std::filesystem::path archive_folder(const Home& home) {
  std::filesystem::create_directories(home.home);
  return home.home / "archive";
}

Judgement right(double time_ms, double spread) {
  return {.verdict = Verdict::ok,
          .errors = {{"normal", 0.25}},
          .measurement = Measurement{.time_ms = time_ms, .spread = spread, .floor_ms = 1}};
}

Interval about(double value) {
  return {value, 0.99 * value, 1.01 * value};
}

}  // namespace

MadeUpNight::MadeUpNight(const Home& home, Timestamp age)
    : archive_(archive_folder(home)),
      problem_(parse_problem(read_problem_folder(home.problem), home.problem)),
      record_{.name = problem_.name,
              .version = problem_.version,
              .validation = {.environment = {.target = Target::cpu, .device = "Some processor"},
                             .baseline = "the library",
                             .baseline_ms = baseline_ms}},
      now_(wall_time() - age) {
  enter();
}

void MadeUpNight::enter() {
  record_.context = context_id(problem_, record_.validation.environment);
  Batch batch(archive_);
  batch.put_problem(record_, problem_);
  batch.commit();
}

void MadeUpNight::update_driver() {
  record_.validation.environment.driver += "newer";
  enter();
}

Id MadeUpNight::idea(const std::string& text, const Id& parent, std::optional<double> gain) {
  const Idea idea{.id = id_of({text}),
                  .problem = problem_.name,
                  .text = text,
                  .model = "thinker",
                  .parent_kernel = parent,
                  .attempts = 1,
                  .failures = gain ? 0 : 1,
                  .gain = gain,
                  .created = ++now_};
  Batch batch(archive_);
  batch.put_idea(idea);
  batch.commit();
  return idea.id;
}

Id MadeUpNight::judge(const Attempt& attempt) {
  Kernel kernel{.problem = problem_.name,
                .candidate = {attempt.source, attempt.knobs},
                .origin = attempt.origin,
                .model = attempt.model,
                .idea = attempt.idea,
                .created = ++now_};
  kernel.id = kernel_id(kernel.problem, kernel.candidate);
  if (!attempt.parent.empty()) kernel.parents = {attempt.parent};
  Batch batch(archive_);
  put_screening(batch, record_, kernel,
                attempt.time_ms > 0 ? right(attempt.time_ms, attempt.spread) : attempt.rejection);
  batch.commit();
  return kernel.id;
}

void MadeUpNight::crown(const Id& kernel, double time_ms) {
  Batch batch(archive_);
  put_confirmation(batch, record_, archive_.kernel(kernel).value(),
                   {.judgement = right(time_ms, 0),
                    .checks = {{"families", CheckOutcome::passed}},
                    .time_ms = about(time_ms),
                    .baseline = record_.validation.baseline,
                    .baseline_ms = baseline_ms,
                    .speedup = about(baseline_ms / time_ms),
                    .worst_case_speedup = baseline_ms / time_ms,
                    .crowned = true,
                    .pairs = 16},
                   ++now_, archive_.standings(record_)->fastest());
  batch.commit();
}

void MadeUpNight::fail_confirmation(const Id& kernel) {
  Batch batch(archive_);
  put_confirmation(batch, record_, archive_.kernel(kernel).value(),
                   {.judgement = rejection(Verdict::wrong, "a race")}, ++now_);
  batch.commit();
}

void MadeUpNight::reply(const std::string& model, double usd) {
  const Prompt prompt{
      .id = id_of({std::to_string(++now_)}), .problem = problem_.name, .model = model};
  Batch batch(archive_);
  batch.close_prompt(batch.open_prompt(prompt, {}, {}), Ending::complete);
  batch.commit();
  archive_.put_reply({.prompt = prompt.id,
                      .model = model,
                      .input_tokens = 1500,
                      .output_tokens = 700,
                      .usd = usd,
                      .created = now_});
}

void MadeUpNight::interrupt(const std::string& kind, const std::string& text, Timestamp span) {
  archive_.note({.kind = kind, .text = text, .began = now_, .ended = now_ + span});
  now_ += span;
}

}  // namespace kevo::test
