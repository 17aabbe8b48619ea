#pragma once

#include <map>

#include "evo/types/measurement.hpp"
#include "gpu/cuda/driver.hpp"
#include "gpu/cuda/recording.hpp"

namespace kevo::gpu {

/// A recording made ready to launch from one load of its module. What the driver refuses of it is
/// the kernel's Fault.
class Launches {
 public:
  /// `kernels` gives each tag's kernel.
  Launches(const Context& context, const Module& module, const Recording& recording,
           const std::map<std::string, std::string>& kernels);

  void enqueue();

  /// Sets all that the plan and the driver can tell.
  void describe(Resources& resources) const;

 private:
  void prepare(int step);
  void enqueue_launch(int step);
  [[noreturn]] void refuse(int step, const std::string& why) const;

  const Context& context_;
  const Recording& recording_;
  std::unique_ptr<PlanRecord> plan_;  ///< A copy, with its tensor maps encoded.
  std::vector<CUfunction> functions_;
};

}  // namespace kevo::gpu
