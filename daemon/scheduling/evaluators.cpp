#include "daemon/scheduling/evaluators.hpp"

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

Evaluators::Evaluators(EventLoop& loop, JudgeSettings settings, std::filesystem::path programs,
                       WorkerListener listener)
    : loop_(loop),
      settings_(std::move(settings)),
      programs_(std::move(programs)),
      listener_(std::move(listener)) {}

Evaluators::Pool& Evaluators::pool(Target target) {
  if (const auto found = pools_.find(target); found != pools_.end()) return found->second;
  const auto pass_on = [this](const WorkerStatus& worker) {
    loop_.post([this, worker] { listener_(worker); });
  };
  const Evaluator evaluator(target, settings_, programs_, pass_on);
  return pools_.emplace(target, Pool{evaluator}).first->second;
}

void Evaluators::start(Target target, Job job) {
  launch(target, pool(target).evaluator.for_request("", {}), std::move(job));
}

void Evaluators::start(const Problem& problem, const Environment& where, Priority priority,
                       Job job) {
  const Evaluator& all = pool(problem.target).evaluator;
  launch(problem.target,
         priority == Priority::request
             ? all.for_request(problem.name, where)
             : all.for_search(where, priority, searches_[problem.name].get_token()),
         std::move(job));
}

void Evaluators::start_awaited(const Environment& where, Priority priority, Job job) {
  Pool& own = pool(where.target);
  own.serves_agent = true;
  launch(where.target, own.evaluator.for_search(where, priority, {}), std::move(job));
}

void Evaluators::launch(Target target, Evaluator evaluator, Job job) {
  const std::uint64_t number = ++threads_started_;
  threads_[number] = std::jthread(
      [this, number, target, evaluator = std::move(evaluator), job = std::move(job)]() mutable {
        loop_.post([this, number, target, conclude = job(evaluator)] {
          if (threads_.erase(number) > 0) {
            --pool(target).jobs;
            pool(target).last_job = Clock::now();
          }
          conclude();
        });
      });
  ++pool(target).jobs;
}

void Evaluators::cancel(const std::string& problem) {
  if (const auto search = searches_.extract(problem)) search.mapped().request_stop();
}

void Evaluators::release_unless(const std::set<Target>& wanted) {
  for (auto& [target, pool] : pools_) {
    const bool idle_for_long = Clock::now() - pool.last_job > max_idle;
    if (pool.jobs > 0) continue;
    if (idle_for_long) pool.serves_agent = false;
    if (idle_for_long || !(wanted.contains(target) || pool.serves_agent)) pool.evaluator.release();
  }
}

void Evaluators::shut_down() {
  while (!searches_.empty()) cancel(searches_.begin()->first);
  for (auto& [target, pool] : pools_) pool.evaluator.shut_down();
  threads_.clear();
  pools_.clear();
}

void Evaluators::reconfigure(JudgeSettings settings) {
  shut_down();
  settings_ = std::move(settings);
}

int Evaluators::slots(Target target) {
  return pool(target).evaluator.concurrency();
}

int Evaluators::slots(const Environment& where) {
  const Evaluator& evaluator = pool(where.target).evaluator;
  const auto own = static_cast<int>(evaluator.workers(&where).size());
  const auto others = static_cast<int>(evaluator.workers().size()) - own;
  return std::max(own + 1, evaluator.concurrency() - 2 * others);
}

std::vector<WorkerStatus> Evaluators::workers() const {
  std::vector<WorkerStatus> all;
  for (const auto& [target, pool] : pools_) {
    std::ranges::move(pool.evaluator.workers(), std::back_inserter(all));
  }
  return all;
}

bool Evaluators::has_device(const Environment& where) const {
  const auto found = pools_.find(where.target);
  return found == pools_.end() || !found->second.evaluator.workers(&where).empty();
}

std::optional<WorkerStatus> Evaluators::obstacle(const Environment& where) const {
  const auto found = pools_.find(where.target);
  if (found == pools_.end()) return std::nullopt;
  return obstacle_to(found->second.evaluator.workers(&where));
}

std::optional<WorkerStatus> Evaluators::obstacle(Target target) {
  return obstacle_to(pool(target).evaluator.workers());
}

}  // namespace kevo
