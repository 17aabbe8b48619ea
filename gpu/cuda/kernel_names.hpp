// Which kernel a recorded launch means. A plan records the address of `kevo::tag<kernel>`, whose
// symbol spells the kernel's name.
#pragma once

#include <map>
#include <string>

namespace kevo::gpu {

/// The sanitizers skip every kernel whose symbol holds this.
inline constexpr std::string_view judge_kernel_prefix = "kevo_judge_";

/// The symbol of each tag in a cubin, and the symbol of its kernel.
std::map<std::string, std::string> tagged_kernels(const std::string& cubin);

/// The kernel that a mangled tag names, spelt the same under NVRTC and in an export: with its
/// template arguments, and without its parameters or kevo's namespaces.
std::string kernel_of_tag(const std::string& mangled_tag);

}  // namespace kevo::gpu
