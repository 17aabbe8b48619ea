#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "util/clock.hpp"

namespace kevo {

/// Sixteen hex digits. Empty means "none".
using Id = std::string;

/// The leading 64 bits of SHA-256 over the length-prefixed parts.
Id id_of(std::initializer_list<std::string_view> parts);

}  // namespace kevo
