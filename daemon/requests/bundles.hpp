#pragma once

#include <string>
#include <vector>

#include "daemon/requests/handlers.hpp"

namespace kevo::requests {

void bundle(Context& context, const Json& request, const Caller& caller);
void merge(Context& context, const Json& request, const Caller& caller);

/// For a built-in problem that starts from its seeds. Returns notes for the user.
std::vector<std::string> load_shipped_champion(Context& context, const std::string& problem);

}  // namespace kevo::requests
