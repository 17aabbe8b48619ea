#pragma once

#include <string>
#include <string_view>

namespace kevo::gpu {

/// A compiler's log cut to its first errors, followed by how to fix any contract mistake in it.
std::string explain_compile_log(std::string_view log, std::string_view source);

/// The first notes of ptxas in the log of a successful build, such as that it serialised wgmma.
std::string performance_notes(std::string_view log);

}  // namespace kevo::gpu
