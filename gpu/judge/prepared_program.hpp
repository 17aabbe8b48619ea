#pragma once

#include <memory>
#include <vector>

#include "gpu/judge/slot.hpp"

namespace kevo::gpu {

/// A kernel with a `prepare` step, which runs untimed before its calls and is given the
/// constants alone. Nothing but the prepared buffer passes from it to the kernel.
class PreparedProgram : public Program {
 public:
  /// Throws Fault if `bytes` is more than the device can spare.
  PreparedProgram(Device& device, std::unique_ptr<Program> prepare, std::unique_ptr<Program> kernel,
                  std::uint64_t bytes);

  double run(const Call& call) override;
  double run_batch(std::span<const Call> calls) override;
  Resources resources() const override { return kernel_->resources(); }
  std::string plan_outline(const std::string& args) override { return kernel_->plan_outline(args); }

  std::size_t bytes() const { return bytes_; }
  Program& prepare_step() { return *prepare_; }
  Program& kernel() { return *kernel_; }

 private:
  struct Prepared {
    Slot memory;
    std::uint64_t staging = 0;  ///< Of the call whose constants it was made from.
  };

  Call prepared(const Call& call, std::size_t slot, bool may_reuse);

  Device& device_;
  std::unique_ptr<Program> prepare_;
  std::unique_ptr<Program> kernel_;
  std::size_t bytes_;
  std::vector<Prepared> slots_;  ///< One for each call of a batch.
};

}  // namespace kevo::gpu
