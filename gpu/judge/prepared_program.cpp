#include "gpu/judge/prepared_program.hpp"

#include <fmt/format.h>

#include <utility>

namespace kevo::gpu {

PreparedProgram::PreparedProgram(Device& device, std::unique_ptr<Program> prepare,
                                 std::unique_ptr<Program> kernel, std::uint64_t bytes)
    : device_(device), prepare_(std::move(prepare)), kernel_(std::move(kernel)), bytes_(bytes) {
  if (std::cmp_greater(bytes, device.capacity() / 4)) {
    throw Fault(Verdict::forbidden, fmt::format("PREPARED_BYTES is {} MiB, and may be {}",
                                                bytes >> 20U, device.capacity() / 4 >> 20U));
  }
}

Call PreparedProgram::prepared(const Call& call, std::size_t slot, bool may_reuse) {
  if (slot == slots_.size()) slots_.push_back({Slot(device_, bytes_)});
  auto& [memory, staging] = slots_[slot];
  const bool is_ready = may_reuse && staging == call.staging;
  if (!is_ready) memory.place(call.placement);

  Call with_buffer = call;
  with_buffer.operands.push_back({.name = "prepared",
                                  .span = {&memory.buffer(), memory.offset(), ElementType::u8,
                                           static_cast<std::int64_t>(bytes_)},
                                  .constant = true});
  if (is_ready) return with_buffer;

  staging = 0;
  memory.poison_data();
  Call preparing{.operands = with_buffer.operands,
                 .args = std::string(call.args.size(), '\0'),
                 .placement = call.placement,
                 .seconds = call.seconds};
  for (Operand& operand : preparing.operands) {
    if (!operand.constant) operand = {.name = operand.name};
  }
  preparing.operands.back().writable = true;
  try {
    prepare_->run(preparing);
    if (!call.timed) memory.check_margins("prepared");
  } catch (const Fault& fault) {
    throw Fault(fault.verdict(),
                fmt::format("in prepare, which has only the constants, {}", fault.what()));
  }
  staging = call.staging;
  return with_buffer;
}

double PreparedProgram::run(const Call& call) {
  return kernel_->run(prepared(call, 0, false));
}

/// Preparing for each call of each sample would take most of a small kernel's screening. The kernel
/// cannot have changed the buffer, which is read-only for it.
double PreparedProgram::run_batch(std::span<const Call> calls) {
  std::vector<Call> batch;
  batch.reserve(calls.size());
  for (const Call& call : calls) batch.push_back(prepared(call, batch.size(), true));
  return kernel_->run_batch(batch);
}

}  // namespace kevo::gpu
