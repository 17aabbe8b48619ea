// The control protocol: one JSON object a line. docs/operating.md lists the requests.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "evo/types/json.hpp"

namespace kevo::control {

constexpr int version = 1;
constexpr std::size_t max_request_bytes = 64U << 20U;
constexpr int max_depth = 32;
constexpr int max_request_values = 100'000;

/// An on-demand kevod writes this word to its standard error once it listens, and closes that;
/// or it exits, with this status if another kevod has the archive.
constexpr std::string_view ready_word = "ready";
constexpr int archive_taken_status = 3;

/// Adds the version and the newline.
std::string encode(Json message);

/// The last line for a client that is turned away.
std::string refusal(const std::string& why);

/// Throws Error if the text is over `max_depth` or `max_request_values`. It need not be JSON.
void check_request_shape(std::string_view line);

/// Throws Error unless the line is a JSON object of this version, within `max_depth`.
Json decode(std::string_view line);

/// The same, and within `max_request_values`, so that no request takes long to read.
Json decode_request(std::string_view line);

}  // namespace kevo::control
