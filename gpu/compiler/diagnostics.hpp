#pragma once

#include <string>
#include <string_view>

namespace kevo::gpu {

/// A compiler's log cut to its first errors, followed by how to mend any contract mistake in it.
std::string explain_compile_log(std::string_view log, std::string_view source);

}  // namespace kevo::gpu
