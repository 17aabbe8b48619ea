#include "daemon/scheduling/judges.hpp"

#include <algorithm>

namespace kevo {
namespace {

constexpr std::chrono::minutes max_idle{5};

bool is_hindered(const WorkerStatus& worker) {
  return worker.state != WorkerState::busy && !worker.detail.empty();
}

std::optional<WorkerStatus> obstacle_to(const std::vector<WorkerStatus>& workers) {
  if (workers.empty() || !std::ranges::all_of(workers, is_hindered)) return std::nullopt;
  return std::ranges::min(workers, {}, &WorkerStatus::state);
}

}  // namespace

Judges::Bench::Bench(Evaluator judge)
    : evaluator(std::move(judge)),
      judging(evaluator.concurrency()),
      confirming(static_cast<int>(evaluator.workers().size())) {}

Judges::Judges(EventLoop& loop, JudgeSettings settings, std::filesystem::path programs,
               WorkerListener listener)
    : loop_(loop),
      settings_(std::move(settings)),
      programs_(std::move(programs)),
      listener_(std::move(listener)) {}

Judges::Bench& Judges::bench(Target target) {
  if (const auto found = benches_.find(target); found != benches_.end()) return found->second;
  const auto pass_on = [this](const WorkerStatus& worker) {
    loop_.post([this, worker] { listener_(worker); });
  };
  return benches_.emplace(target, Evaluator(target, settings_, programs_, pass_on)).first->second;
}

void Judges::start(Target target, Work work, Job job) {
  post(target, work, bench(target).evaluator.for_problem("", {}), std::move(job));
}

void Judges::start(const Problem& problem, const Environment& where, Work work, Job job) {
  const Evaluator& all = bench(problem.target).evaluator;
  post(problem.target, work,
       work == Work::request ? all.for_problem(problem.name, where)
                             : all.for_search(where, searches_[problem.name].get_token()),
       std::move(job));
}

void Judges::post(Target target, Work work, Evaluator evaluator, Job job) {
  Bench& pools = bench(target);
  ThreadPool& pool = work == Work::judging      ? pools.judging
                     : work == Work::confirming ? pools.confirming
                                                : pools.requests;
  ++demand_[target].jobs;
  pool.post([this, target, evaluator = std::move(evaluator), job = std::move(job)]() mutable {
    loop_.post([this, target, conclude = job(evaluator)] {
      demand_[target] = {.jobs = demand_[target].jobs - 1, .last_job = Clock::now()};
      conclude();
    });
  });
}

void Judges::withdraw(const std::string& problem) {
  if (const auto search = searches_.extract(problem)) search.mapped().request_stop();
}

void Judges::release_unless(const std::set<Target>& wanted) {
  for (auto& [target, bench] : benches_) {
    const Demand& demand = demand_[target];
    const bool idle_for_long = Clock::now() - demand.last_job > max_idle;
    if (demand.jobs == 0 && (idle_for_long || !wanted.contains(target))) bench.evaluator.release();
  }
}

void Judges::reconfigure(JudgeSettings settings) {
  while (!searches_.empty()) withdraw(searches_.begin()->first);
  for (auto& [target, bench] : benches_) {
    bench.evaluator.shut_down();
    for (ThreadPool* pool : {&bench.judging, &bench.confirming, &bench.requests}) pool->finish();
  }
  benches_.clear();
  settings_ = std::move(settings);
}

int Judges::slots(Target target) {
  return bench(target).evaluator.concurrency();
}

int Judges::slots(const Environment& where) {
  const Evaluator& evaluator = bench(where.target).evaluator;
  const auto own = static_cast<int>(evaluator.workers(&where).size());
  const auto others = static_cast<int>(evaluator.workers().size()) - own;
  return std::max(own + 1, evaluator.concurrency() - 2 * others);
}

std::vector<WorkerStatus> Judges::workers() const {
  std::vector<WorkerStatus> all;
  for (const auto& [target, bench] : benches_) {
    std::ranges::move(bench.evaluator.workers(), std::back_inserter(all));
  }
  return all;
}

bool Judges::has_model(const Environment& where) const {
  const auto found = benches_.find(where.target);
  return found == benches_.end() || !found->second.evaluator.workers(&where).empty();
}

std::optional<WorkerStatus> Judges::obstacle(const Environment& where) const {
  const auto found = benches_.find(where.target);
  if (found == benches_.end()) return std::nullopt;
  return obstacle_to(found->second.evaluator.workers(&where));
}

std::optional<WorkerStatus> Judges::obstacle(Target target) {
  return obstacle_to(bench(target).evaluator.workers());
}

}  // namespace kevo
