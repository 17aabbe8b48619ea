#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace kevo {

/// Sixteen hex digits. Empty means "none".
using Id = std::string;

/// Milliseconds since the Unix epoch.
using Timestamp = std::int64_t;

/// The leading 64 bits of SHA-256 over the length-prefixed parts.
Id id_of(std::initializer_list<std::string_view> parts);

}  // namespace kevo
