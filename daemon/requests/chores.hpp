// Long work on the archive, done off the loop so that the search and other clients go on.
#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>

#include "daemon/requests/handlers.hpp"

namespace kevo::requests {

/// Runs on another thread, and is told when kevod stops. What it returns then runs on the loop.
using Chore = std::function<Task(const std::stop_token&)>;

/// What either part throws refuses the request.
void start_chore(Context& context, const Caller& caller, Chore chore);

/// A new folder beside the archive, through which files pass to and from a client: a hardened
/// service can reach no other. The client removes it; those left behind go after a day.
std::filesystem::path new_transit_folder(const Folders& folders);

/// The request's `path`. Throws Error unless that is in such a folder.
std::filesystem::path path_in_transit(const Folders& folders, const Json& request);

}  // namespace kevo::requests
