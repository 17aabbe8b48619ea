#pragma once

#include <functional>

#include "gpu/protocol/messages.hpp"

namespace kevo::gpu {

/// A worker's main loop on standard input and output. An exception from `answer` becomes a Failure
/// that retires the worker. When the other end hangs up, even in mid-request, the worker removes
/// its temporary files and ends with all its children. Returns the exit status.
int serve(const std::function<Response(const Request&)>& answer);

/// Tells the client that the request is still making progress. Does nothing outside `serve`.
void send_heartbeat();

}  // namespace kevo::gpu
