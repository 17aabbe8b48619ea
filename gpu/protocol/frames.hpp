// A frame is a four-byte little-endian length and that many bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kevo::gpu {

std::string framed(std::string_view payload);

/// Removes the first frame from `received`, if it is whole. Throws Error on an absurd length.
std::optional<std::string> take_frame(std::string& received);

}  // namespace kevo::gpu
