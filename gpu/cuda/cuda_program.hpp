#pragma once

#include <optional>

#include "gpu/cuda/gpu.hpp"
#include "gpu/cuda/recording.hpp"
#include "gpu/judge/slot.hpp"

namespace kevo::gpu {

/// A cubin and its plan. The module is loaded anew for each run, which restores all its globals.
class CudaProgram : public Program {
 public:
  CudaProgram(Device& device, Gpu& gpu, Binary binary);

  double run(const Call& call) override;
  Resources resources() const override { return binary_.resources; }

  /// One for each distinct call so far.
  const std::vector<Recording>& recordings() const { return recordings_; }

 private:
  const Recording& recording_for(const Call& call);
  Recording record(const Call& call, Address workspace);
  Address place_workspace(long long bytes, Placement placement);
  static void check_zeroings(const Call& call, const Recording& recording);

  Device& device_;
  Gpu& gpu_;
  Binary binary_;
  std::map<std::string, std::string> kernels_;        ///< By tag.
  std::map<std::string, long long> workspace_sizes_;  ///< By the bytes of Args, without addresses.
  std::vector<Recording> recordings_;
  std::optional<Slot> workspace_;
};

}  // namespace kevo::gpu
