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

class Compilers {
 public:
  Compilers(WorkerPool& workers, gpu::WorkerLimits limits)
      : workers_(workers), limits_(std::move(limits)) {}

  /// `compiler`, and for the CPU `architecture`.
  Environment describe(Target target);

  gpu::Compiled kernel(const Problem& problem, const Candidate& candidate,
                       const Environment& where);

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
  BuiltProblem build(const Problem& problem, const Environment& where);

  WorkerPool& workers_;
  gpu::WorkerLimits limits_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, BuiltProblem>
      built_;  ///< By name and architecture.
};

}  // namespace kevo
