// Nsight Compute's pages, cut down for a model.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gpu/protocol/messages.hpp"

namespace kevo::tools {

/// The sections and the advice for one launch, by default the longest, and its stalls by source
/// line. Without the `assembly`, they are by instruction. Throws Error if there is no such launch.
std::string profile_report(const gpu::ToolOutput& pages, std::string_view assembly,
                           std::string_view source, std::optional<std::size_t> launch = {});

}  // namespace kevo::tools
