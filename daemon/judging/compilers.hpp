// The compiler workers of one target, and the problems' own sources that they have built. Every
// call blocks and is thread-safe, and throws Error for the judge's own failures.
#pragma once

#include <future>
#include <map>
#include <mutex>
#include <string>
#include <variant>

#include "daemon/judging/worker_pool.hpp"
#include "util/error.hpp"

namespace kevo {

/// A worker enforces its own limits and sends heartbeats; this much more silence means it is stuck.
inline constexpr double worker_grace_seconds = 120;

template <class Answer>
Answer answer_in(gpu::Response response) {
  auto* answer = std::get_if<Answer>(&response.body);
  if (answer == nullptr) throw Error("a worker answered another question than it was asked");
  return std::move(*answer);
}

struct BuiltProblem {
  gpu::CompiledProblem compiled;
  std::string baseline_failure;  ///< Why an optional baseline is missing.
};

/// What to ask of the device, or the rejection that makes it needless.
template <class Order>
using OrderOrRejection = std::variant<Order, Confirmation>;

/// The outcome of a race whose champion does not even compile.
Confirmation champion_failed(const Judgement& rejection);

/// What all jobs on one target share.
struct CompilerWorkers {
  struct Built {
    std::mutex building;
    BuiltProblem problem;
  };

  CompilerWorkers(const std::string& program, int seats)
      : for_kernels({program}, seats), for_baselines({program}, 1) {}
  void shut_down() {
    for_kernels.shut_down();
    for_baselines.shut_down();
  }

  WorkerPool for_kernels;
  WorkerPool for_baselines;  ///< One may take minutes, and must not hold up other problems.
  std::mutex mutex;          ///< Guards the map, not its entries.
  std::map<std::pair<std::string, std::string>, Built> built;  ///< By name and architecture.
};

/// One job's use of them.
class Compilers {
 public:
  Compilers(CompilerWorkers& workers, gpu::WorkerLimits limits, Priority priority)
      : workers_(workers), limits_(std::move(limits)), priority_(priority) {}

  /// `compiler`, and for the CPU `architecture`.
  Environment describe(Target target);

  gpu::Compiled kernel(const Problem& problem, const Candidate& candidate, const Environment& where,
                       gpu::Product product = gpu::Product::kernel);

  /// Built once for each version and architecture. Throws Error if a source does not compile.
  BuiltProblem problem(const Problem& problem, const Environment& where);

  /// `code_hash` is set to the challenger's.
  OrderOrRejection<gpu::Confirm> confirmation(const Problem& problem, const Candidate& challenger,
                                              const std::optional<Candidate>& champion,
                                              const Environment& where, Id& code_hash);

  OrderOrRejection<gpu::CheckExport> export_check(const Problem& problem, const Files& folder,
                                                  const Environment& where);

 private:
  gpu::Compiled compile(gpu::Compile order);
  std::future<gpu::Compiled> start(const Problem& problem, gpu::Product product,
                                   const Environment& where, const Candidate& candidate = {});
  void build_listed(const Problem& problem, const Environment& where,
                    gpu::CompiledProblem& compiled);
  BuiltProblem build(const Problem& problem, const Environment& where);

  CompilerWorkers& workers_;
  gpu::WorkerLimits limits_;
  Priority priority_;
};

}  // namespace kevo
