#pragma once

#include <string>
#include <vector>

#include "gpu/judge/truth.hpp"

namespace kevo::gpu {

/// "the last 4 of 100 rows", "only row 7". `indices` ascend, and there is at least one.
std::string describe_subset(const std::vector<std::int64_t>& indices, std::int64_t total,
                            const std::string& noun);

/// The worst element's place, its value and the expected one, and the pattern of the bad ones.
std::string describe_wrong_output(Device& device, const Operand& result,
                                  const ExpectedOutput& expected, const Finding& finding,
                                  unsigned char poison);

}  // namespace kevo::gpu
