// Sends open files along with bytes over a Unix socket. Failures throw Error.
#pragma once

#include <string>
#include <vector>

#include "util/process.hpp"

namespace kevo::gpu {

/// The most that Linux lets one message carry.
inline constexpr std::size_t max_descriptors_a_message = 253;

void send_with_descriptors(int socket, std::string bytes, const std::vector<Descriptor>& files);

/// Appends what one read gives to both. False at the end of the stream.
bool receive_with_descriptors(int socket, std::string& bytes, std::vector<Descriptor>& files);

}  // namespace kevo::gpu
