// Both ends of the control socket. Its path may be longer than sockaddr_un holds.
#pragma once

#include <filesystem>

#include "util/descriptor.hpp"

namespace kevo::control {

/// Replaces a stale socket. Only the owner may connect. Throws Error.
Descriptor listen_at(const std::filesystem::path& path);

/// None if nothing listens there. Throws Error on any other failure.
Descriptor connect_to(const std::filesystem::path& path);

}  // namespace kevo::control
