// The requests that only read. Each does a bounded amount of work, whatever the archive holds. One
// that pages answers `{items, next}`: `next` is the `after` of the following request, and is empty
// at the end. A page may be empty before that.
#pragma once

#include "daemon/requests/handlers.hpp"

namespace kevo::requests {

// status.cpp
Json status(Context& context, const Json& request);

// pages.cpp
Json list(Context& context, const Json& request);
Json ideas(Context& context, const Json& request);
Json search_text(Context& context, const Json& request);

}  // namespace kevo::requests
