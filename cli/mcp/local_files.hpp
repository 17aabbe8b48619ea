// What `kevo mcp` adds to kevod's tools, since kevod touches no file of its client's. Every path
// must lead to a place under the working folder. Failures throw Error.
#pragma once

#include <string>
#include <vector>

#include "cli/client/client.hpp"

namespace kevo::mcp {

/// Gives a tool that takes `source` the argument `file`. Leaves other schemas as they are.
void offer_file_argument(Json& schema);
/// Replaces `file` by the `source` that it holds.
Json with_file_read(Json arguments);

/// `one_problem` leaves out the argument `problem`.
api::ToolInfo export_tool(bool one_problem);
/// Writes a champion as `kevo export` does. It must be of one of `problems`, unless that is empty.
std::string export_champion(cli::Client& client, const Json& arguments,
                            const std::vector<std::string>& problems,
                            const cli::Client::Listener& listener);

}  // namespace kevo::mcp
