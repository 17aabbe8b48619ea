#include "daemon/scheduling/judges.hpp"

namespace kevo {

Judges::Bench::Bench(Target target, const JudgeSettings& settings,
                     const std::filesystem::path& programs)
    : evaluator(target, settings, programs), judging(evaluator.concurrency()) {}

Judges::Judges(EventLoop& loop, const JudgeSettings& settings,
               const std::filesystem::path& programs)
    : loop_(loop), cuda_(Target::cuda, settings, programs), cpu_(Target::cpu, settings, programs) {}

Judges::~Judges() {
  cuda_.evaluator.shut_down();
  cpu_.evaluator.shut_down();
}

void Judges::start(Target target, Work work, Job job) {
  Bench& bench = target == Target::cuda ? cuda_ : cpu_;
  ThreadPool& pool = work == Work::judging      ? bench.judging
                     : work == Work::confirming ? bench.confirming
                                                : bench.requests;
  pool.post([this, &bench, job = std::move(job)] { loop_.post(job(bench.evaluator)); });
}

int Judges::slots(Target target) const {
  return (target == Target::cuda ? cuda_ : cpu_).evaluator.concurrency();
}

}  // namespace kevo
