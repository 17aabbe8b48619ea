// What a job does on its thread, apart from the loop's state.
#pragma once

#include "daemon/judging/evaluator.hpp"
#include "daemon/scheduling/search_store.hpp"

namespace kevo {

struct JobInputs {
  AddedProblem added;
  Kernel kernel;
  Purpose purpose = Purpose::screen;
  std::optional<Kernel> rival;  ///< For a confirmation or a race.
  MeasureOptions options;       ///< For a screening.
  bool awaited = false;         ///< By an agent.
};

struct JobResult {
  Evidence evidence;   ///< Its verdict is `evaluator_error` if the judge itself failed.
  bool is_new = true;  ///< False for a screening that the archive had already.
};

JobResult run_job(Evaluator& evaluator, const Archive& archive, const JobInputs& job) noexcept;

}  // namespace kevo
