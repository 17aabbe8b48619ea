#include "gpu/cuda/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "gpu/sandbox/fault.hpp"

namespace kevo::gpu {
namespace {

bool fits(long long start, long long count, long long capacity) {
  return start >= 0 && count >= 0 && start + count <= capacity;
}

bool is_sound(const PlanRecord& plan) {
  const auto sound_step = [&](const StepRecord& step) {
    return fits(step.first_argument, step.argument_count, plan.argument_count);
  };
  const auto sound_argument = [](const ArgumentRecord& argument) {
    return fits(argument.offset, argument.bytes, PlanRecord::max_data_bytes);
  };
  return plan.workspace_bytes >= 0 && fits(0, plan.step_count, PlanRecord::max_steps) &&
         fits(0, plan.argument_count, PlanRecord::max_arguments) &&
         fits(0, plan.tensor_map_count, PlanRecord::max_tensor_maps) &&
         std::ranges::all_of(std::span(plan.steps, plan.step_count), sound_step) &&
         std::ranges::all_of(std::span(plan.arguments, plan.argument_count), sound_argument);
}

}  // namespace

void validate(const PlanRecord& plan) {
  if (plan.overflowed != 0) {
    throw Fault(Verdict::forbidden,
                fmt::format("a plan holds at most {} steps, {} tensor maps, and {} arguments of {} "
                            "bytes in all",
                            PlanRecord::max_steps, PlanRecord::max_tensor_maps,
                            PlanRecord::max_arguments, PlanRecord::max_data_bytes));
  }
  if (!is_sound(plan)) throw Fault(Verdict::forbidden, "plan damaged its own record");
}

}  // namespace kevo::gpu
