#pragma once

#include <deque>
#include <optional>

#include "gpu/cuda/gpu.hpp"
#include "gpu/cuda/recording.hpp"
#include "gpu/judge/slot.hpp"

namespace kevo::gpu {

/// A cubin and its plan. The module is loaded anew for each run, which restores all its globals.
class CudaProgram : public Program {
 public:
  /// With `preparing`, what runs is its `prepare` and not its `plan`.
  CudaProgram(Device& device, Gpu& gpu, Binary binary, bool preparing = false);

  double run(const Call& call) override { return run_batch({&call, 1}); }
  double run_batch(std::span<const Call> calls) override;
  Resources resources() const override { return binary_.resources; }
  std::string plan_outline(const std::string& args) override;

  /// One for each distinct call so far.
  const std::deque<Recording>& recordings() const { return recordings_; }

 private:
  const Recording& recording_for(const Call& call, std::optional<Slot>& workspace);
  Recording record(const Call& call, Address workspace);
  Address place_workspace(std::optional<Slot>& workspace, long long bytes, Placement placement);
  static void check_zeroings(const Call& call, const Recording& recording);

  Device& device_;
  Gpu& gpu_;
  Binary binary_;
  bool preparing_;
  std::map<std::string, std::string> kernels_;        ///< By tag.
  std::map<std::string, long long> workspace_sizes_;  ///< By the bytes of Args, without addresses.
  std::deque<Recording> recordings_;
  std::vector<std::optional<Slot>> workspaces_;  ///< One for each call of a batch.
};

/// The PREPARED_BYTES of a kernel that prepares. Throws Fault.
std::uint64_t prepared_bytes(const Context& context, const Binary& kernel);

}  // namespace kevo::gpu
