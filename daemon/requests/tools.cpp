// The table of tools, for agents outside kevod.
#include "daemon/requests/handlers.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {

std::vector<api::ToolInfo> list_tools(Backend& backend, const api::ToolsRequest& request) {
  return backend.scheduler.tools().list(request);
}

void call_tool(Backend& backend, const api::ToolCall& request,
               const CallerOf<api::ToolResult>& caller) {
  const auto progress = [caller](const std::string& text) {
    caller.notify({{"kind", "tool_progress"}, {"text", text}});
  };
  backend.scheduler.tools().call(request, {caller.answer, progress, caller.connected});
}

}  // namespace kevo::requests
