// This machine's Evaluators, and the threads on which their blocking calls are made.
#pragma once

#include <filesystem>
#include <functional>

#include "daemon/judging/evaluator.hpp"
#include "daemon/loop/event_loop.hpp"

namespace kevo {

/// Kinds of work have their own threads, so that a busy search never holds up a user's request.
enum class Work { judging, confirming, request };

class Judges {
 public:
  /// Runs on a pool and must not throw. What it returns then runs on the loop.
  using Job = std::function<Task(Evaluator&)>;

  Judges(EventLoop& loop, const JudgeSettings& settings, const std::filesystem::path& programs);
  /// Kills the workers, so that the jobs in progress end at once.
  ~Judges();

  void start(Target target, Work work, Job job);

  /// How many judging jobs keep the target busy.
  int slots(Target target) const;

 private:
  struct Bench {
    Bench(Target target, const JudgeSettings& settings, const std::filesystem::path& programs);

    Evaluator evaluator;
    ThreadPool judging;
    ThreadPool confirming{1};
    ThreadPool requests{2};
  };

  EventLoop& loop_;
  Bench cuda_;
  Bench cpu_;
};

}  // namespace kevo
