#include "gpu/cuda/export_check.hpp"

#include <fmt/format.h>

#include <cstring>
#include <typeinfo>

#include "gpu/contract/prelude/plan_probe.h"
#include "gpu/cuda/kernel_names.hpp"
#include "gpu/sandbox/fault.hpp"
#include "gpu/sandbox/runner.hpp"

namespace kevo::gpu {
namespace {

template <class T>
class Shared {
 public:
  T& operator*() const { return *reinterpret_cast<T*>(memory_.bytes().data()); }
  RunnerRegion region(const char* name, bool writable) const {
    return {name, &memory_, 0, sizeof(T), writable};
  }

 private:
  SharedMemory memory_{sizeof(T)};
};

bool same_arguments(const PlanRecord& judged, const PlanRecord& exported, int step,
                    const ProbeNote& note) {
  const StepRecord& ours = judged.steps[step];
  const StepRecord& theirs = exported.steps[step];
  if (ours.argument_count != theirs.argument_count) return false;
  std::size_t next_bits = 0;
  for (int i = 0; i < ours.argument_count; ++i) {
    const ArgumentRecord one = judged.arguments[ours.first_argument + i];
    const ArgumentRecord other = exported.arguments[theirs.first_argument + i];
    if (one.bytes != other.bytes || next_bits + one.bytes > sizeof note.value_bits) return false;
    for (int at = 0; at < one.bytes; ++at) {
      const int differing = judged.data[one.offset + at] ^ exported.data[other.offset + at];
      if ((differing & note.value_bits[next_bits++]) != 0) return false;
    }
  }
  return true;
}

/// Empty if there is none.
std::string step_difference(const Recording& judged, const PlanRecord& exported,
                            const ProbeNotes& notes, int step) {
  const StepRecord& ours = judged.plan->steps[step];
  const StepRecord& theirs = exported.steps[step];
  if (ours.kernel == 0 || theirs.kernel == 0) {
    const bool same = ours.kernel == theirs.kernel && ours.zero_at == theirs.zero_at &&
                      ours.zero_bytes == theirs.zero_bytes;
    return same ? "" : "what it zeroes";
  }
  const ProbeNote& note = notes.notes[(theirs.kernel - 1) % ProbeNotes::capacity];
  const std::string type_name(note.type_name, strnlen(note.type_name, sizeof note.type_name));
  if (kernel_of_tag(judged.tags[step]) != kernel_of_tag(type_name)) return "its kernel";
  if (std::memcmp(&ours.launch, &theirs.launch, sizeof ours.launch) != 0) return "its options";
  return same_arguments(*judged.plan, exported, step, note) ? "" : "its arguments";
}

std::string difference(const Recording& judged, const PlanRecord& exported,
                       const ProbeNotes& notes) {
  const PlanRecord& plan = *judged.plan;
  if (plan.step_count != exported.step_count) return "the number of steps differs";
  if (plan.workspace_bytes != exported.workspace_bytes) return "the workspace's size differs";
  if (plan.tensor_map_count != exported.tensor_map_count ||
      std::memcmp(plan.tensor_maps, exported.tensor_maps,
                  plan.tensor_map_count * sizeof(TensorMapRecord)) != 0) {
    return "the tensor maps differ";
  }
  for (int step = 0; step < plan.step_count; ++step) {
    const std::string part = step_difference(judged, exported, notes, step);
    if (!part.empty()) return fmt::format("step {} differs in {}", step + 1, part);
  }
  return {};
}

}  // namespace

void check_same_plan(const Recording& judged, std::size_t prepared_bytes, const Binary& probe,
                     const WorkerLimits& limits) {
  const Shared<ProbeQuestion> question;
  const Shared<PlanRecord> record;
  const Shared<ProbeNotes> notes;
  *question = {judged.workspace, judged.multiprocessors, static_cast<int>(judged.preparing)};
  judged.args.copy(reinterpret_cast<char*>((*question).args), sizeof ProbeQuestion::args);
  try {
    Runner({.library = probe.image,
            .regions = {question.region("its arguments", false), record.region("its record", true),
                        notes.region("its record", true)},
            .allow_unconfined = limits.allow_unconfined,
            .seconds = limits.run_seconds})
        .call();
  } catch (const Fault& fault) {
    throw Fault(fault.verdict(),
                fmt::format("in an export plan runs on the host, and there {}. Whatever it calls "
                            "must be constexpr or __host__ __device__",
                            fault.what()));
  }
  validate(*record);
  const std::string found = (*notes).prepared_bytes != prepared_bytes
                                ? "PREPARED_BYTES differs"
                                : difference(judged, *record, *notes);
  if (!found.empty()) {
    throw Fault(Verdict::forbidden,
                "in an export plan runs on the host, and there it records another plan: " + found);
  }
}

}  // namespace kevo::gpu
