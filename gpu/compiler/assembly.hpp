// What can be read from a kernel's PTX or CPU assembly.
#pragma once

#include <string>
#include <string_view>

#include "evo/types/measurement.hpp"

namespace kevo::gpu {

/// Leaves out the plan's own code.
InstructionMix ptx_instruction_mix(std::string_view ptx);

/// The functions that the PTX expects from the driver, such as malloc.
std::vector<std::string> ptx_imports(std::string_view ptx);

/// A `__device__` variable that the PTX visibly writes to, by its mangled name; empty if none.
std::string ptx_written_global(std::string_view ptx);

/// Without the variables that nothing uses: NVRTC emits even an unused knob as one.
std::string ptx_essence(std::string_view ptx);

/// From g++'s x86-64 output.
Resources cpu_resources(std::string_view assembly);

}  // namespace kevo::gpu
