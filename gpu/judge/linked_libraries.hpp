#pragma once

#include <string>

#include "gpu/protocol/binary.hpp"

namespace kevo::gpu {

/// Names the shared libraries that a trusted library loads, and changes when any of them does:
/// "libc.so.6 libopenblasp-r0.3.21.so (5c7f068bd2fd1c31)". Throws Error.
std::string describe_linked_libraries(const Binary& library);

}  // namespace kevo::gpu
