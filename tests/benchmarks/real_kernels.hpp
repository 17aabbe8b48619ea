// What the benchmarks that run real kernels share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/judging/evaluator.hpp"

namespace kevo::bench {

/// A built-in's name, or a path.
Problem load_problem(const std::string& name);

/// With the Python that KEVO_PYTHON names, if it is set.
Evaluator evaluator_for(const Problem& problem);

/// Throws Error if it has none.
Candidate first_seed(const Problem& problem);

/// The problem's first seed at every setting of its knobs.
std::vector<Candidate> seed_variants(const Problem& problem);

/// Stages 1 to 3. Throws Error if the judge itself fails.
Judgement judge(Evaluator& evaluator, const Problem& problem, const Candidate& candidate,
                double best_ms = 0);

/// Calls `work` with each index below `count`, from as many threads as keep the evaluator busy.
void keep_busy(const Evaluator& evaluator, std::size_t count,
               const std::function<void(std::size_t)>& work);

}  // namespace kevo::bench
