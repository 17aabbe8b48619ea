#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gpu/contract/prelude/plan_record.h"

namespace kevo::gpu {

/// What a plan recorded for one call, and all that it could see while it did.
struct Recording {
  std::string args;
  Address workspace = 0;
  int multiprocessors = 0;
  bool preparing = false;  ///< It is of `prepare`.
  std::unique_ptr<PlanRecord> plan;
  std::vector<std::string> tags;  ///< For each step, its tag's symbol; empty for a zeroing.
};

/// Throws Fault unless every count and offset lies inside the record, which untrusted code wrote.
void validate(const PlanRecord& plan);

}  // namespace kevo::gpu
