// The soak's problem, its kernels, and the unreliable model that writes some of them.
#pragma once

#include <atomic>
#include <random>

#include "evo/types/problem.hpp"
#include "tests/support/scripted_http.hpp"

namespace kevo::bench {

class Workload {
 public:
  explicit Workload(Target target) : target_(target) {}

  /// Of the problem "soak", which is as small as can be.
  Files problem() const;

  /// Each has machine code of its own, so that none is a duplicate. Of every 200, one hangs, two
  /// crash, two do not compile and four are wrong; the first few have one of each. Thread-safe.
  std::string next_kernel();

  std::string model_url() const { return model_.url(); }
  int calls() const { return calls_; }
  int failed_calls() const { return failed_calls_; }

 private:
  test::HttpResponse answer(const test::HttpRequest& request);
  std::string new_ideas();

  Target target_;
  std::atomic<int> kernels_ = 0;
  std::atomic<int> calls_ = 0;
  std::atomic<int> failed_calls_ = 0;
  std::mt19937 random_{std::random_device()()};
  test::ScriptedHttp model_{[this](const test::HttpRequest& request) { return answer(request); }};
};

}  // namespace kevo::bench
