// Tells a passing fault from a bad key, an empty account and a bad request.
#pragma once

#include <string_view>

#include "daemon/models/outcome.hpp"
#include "daemon/models/wire/document.hpp"

namespace kevo::models {

/// The outcome of a response whose status is not 2xx. The body need not be JSON.
Outcome http_failure(int status, std::string_view body);

/// The outcome of an error object that came under status 200.
Outcome embedded_failure(const Node& error);

/// Seconds such as "1.5" or "9s", in milliseconds; zero if there is no positive number.
std::int64_t milliseconds_in(std::string_view seconds);

}  // namespace kevo::models
