#pragma once

#include <memory>
#include <vector>

#include "gpu/judge/device.hpp"
#include "gpu/sandbox/runner.hpp"

namespace kevo::gpu {

/// The memory that runners map, one for each operand. All programs share it, because which physical
/// pages a tensor lies in steadily changes its time, and rivals must be alike in that.
using Staging = std::vector<std::unique_ptr<SharedMemory>>;

/// Each run is a new process.
class CpuProgram : public Program {
 public:
  /// `job` says how far the code is trusted.
  CpuProgram(Staging& staging, Binary binary, RunnerJob job)
      : staging_(staging), binary_(std::move(binary)), job_(std::move(job)) {}

  double run(const Call& call) override;
  Resources resources() const override { return binary_.resources; }

 private:
  void prepare_job(const Call& call);

  Staging& staging_;
  Binary binary_;
  RunnerJob job_;
};

/// Asks a kernel that prepares for its PREPARED_BYTES. Throws Fault.
std::uint64_t prepared_bytes(const Binary& kernel, const WorkerLimits& limits);

}  // namespace kevo::gpu
