#include "cli/mcp/toolbox.hpp"

#include <fmt/format.h>

#include "cli/mcp/local_files.hpp"
#include "cli/mcp/rpc.hpp"
#include "daemon/protocol/json_text.hpp"

namespace kevo::mcp {
namespace {

/// A branch is told how many calls it has left from this many on.
constexpr int few_calls = 5;

cli::Client::Listener listener_for(const Progress& progress) {
  return [progress](const Json& event) { progress(text_member(event, "text")); };
}

Json description_of(const api::ToolInfo& tool, bool with_files) {
  Json schema = parse_json(tool.schema);
  if (with_files) offer_file_argument(schema);
  return {
      {"name", tool.name},
      {"description", tool.description},
      {"inputSchema", schema},
      {"annotations",
       {{"readOnlyHint", tool.read_only}, {"destructiveHint", false}, {"openWorldHint", false}}}};
}

}  // namespace

void Toolbox::connect(cli::Client& client) {
  if (!branch_) return keep_daemon();
  if (!client.connect_if_running()) throw Error("kevod has ended, so end your work");
}

void Toolbox::keep_daemon() {
  const std::lock_guard lock(keeping_);
  try {
    if (keeper_) keeper_->call(api::ping);
  } catch (const Error&) {  // that kevod has ended
    keeper_.reset();
  }
  if (!keeper_) keeper_.emplace().call(api::ping);
}

Json Toolbox::list() {
  const std::lock_guard lock(listing_);
  if (!tools_.is_null()) return tools_;
  cli::Client client;
  connect(client);
  const bool one_problem = branch_ || named_.size() == 1;
  std::vector<api::ToolInfo> tools = client.call(api::tools, {one_problem});
  if (!branch_) tools.push_back(export_tool(one_problem));
  Json described = Json::array();
  for (const api::ToolInfo& tool : tools) described.push_back(description_of(tool, !branch_));
  return tools_ = described;
}

// Not at the start, since validation can take longer than a client waits for a server.
std::vector<std::string> Toolbox::added_problems(cli::Client& client, const Progress& progress) {
  std::unique_lock lock(adding_, std::defer_lock);
  while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(200))) {
    progress("");
  }
  if (problems_.empty() && !named_.empty()) {
    progress("adding the problems");
    for (const api::ProblemStatus& added :
         client.call(api::add, {named_}, listener_for(progress))) {
      problems_.push_back(added.problem);
    }
  }
  return problems_;
}

ToolAnswer Toolbox::call(const Call& call) {
  const std::int64_t left = branch_ ? branch_->calls - ++calls_ : few_calls + 1;
  if (left < 0) throw Error("no tool calls are left. End now, with what you learned");
  cli::Client client;
  connect(client);
  api::ToolCall request{.tool = call.tool, .problems = added_problems(client, call.progress)};
  const cli::Client::Listener listener = listener_for(call.progress);
  if (branch_) {
    request.arguments = to_text(call.arguments);
    request.by.prompt = branch_->prompt;
  } else if (call.tool == "export") {
    return {export_champion(client, call.arguments, request.problems, listener)};
  } else {
    request.arguments = to_text(with_file_read(call.arguments));
    request.by.model = call.client;
  }
  api::ToolResult result = client.call(api::call_tool, request, listener);
  if (left <= few_calls) result.text += fmt::format("\n\nTool calls left: {}.", left);
  return {std::move(result.text), result.is_error};
}

}  // namespace kevo::mcp
