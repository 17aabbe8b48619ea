#include "daemon/tools/device_check.hpp"

namespace kevo::tools {

bool DeviceCheck::ready(const std::string& problem) {
  ProblemRegistrar& registrar = scheduler_.registrar();
  Evaluators& evaluators = scheduler_.evaluators();
  const AddedProblem& added = scheduler_.store().added(problem);
  const Environment& where = added.record.validation.environment;
  const bool is_validated = registrar.ready(problem);
  if (const std::string trouble = registrar.trouble(problem); !trouble.empty()) {
    throw DeviceAbsent(trouble);
  }
  const std::optional<WorkerStatus> hindered = evaluators.obstacle(where);
  if (hindered && hindered->state == WorkerState::yielding) {
    throw DeviceAbsent(hindered->name + " is taken: " + hindered->detail);
  }
  if (!is_validated) return false;
  if (!evaluators.has_device(where)) {
    registrar.reconsider(problem);
    return false;
  }
  if (!hindered || hindered->state != WorkerState::set_aside) return true;

  // Only a job brings such a worker back, and there may be none.
  if (Clock::now() >= next_retry_) {
    next_retry_ = Clock::now() + std::chrono::seconds(30);
    evaluators.start(*added.problem, where, Priority::request, [](Evaluator& evaluator) -> Task {
      try {
        evaluator.environment();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its status tells why
      }
      return [] {};
    });
  }
  throw DeviceAbsent(hindered->name + " is set aside: " + hindered->detail);
}

}  // namespace kevo::tools
