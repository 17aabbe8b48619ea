#pragma once

#include "gpu/protocol/messages.hpp"

namespace kevo::gpu {

/// Answers DescribeToolchain and Compile. Throws Error when the toolchain itself fails.
Response answer_as_compiler(const Request& request);

}  // namespace kevo::gpu
