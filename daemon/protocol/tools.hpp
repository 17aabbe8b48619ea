// The tools that agents call, whether they run in kevod or outside it. docs/tools.md lists them.
#pragma once

#include <string>
#include <vector>

#include "daemon/protocol/members.hpp"
#include "util/id.hpp"

namespace kevo::api {

struct ToolInfo {
  std::string name;
  std::string description;
  std::string schema;  ///< Of its arguments: a JSON Schema, as text.
  bool read_only = false;
  KEVO_MEMBERS(name, description, schema, read_only)
};

struct ToolsRequest {
  /// The caller is bound to one problem, so no tool has a `problem` argument.
  bool one_problem = false;
  KEVO_MEMBERS(one_problem)
};

/// Who calls, for the lineage of the kernels that the call archives. The host of the agent sets it,
/// and the model cannot.
struct Attribution {
  std::string model;
  Id idea;
  Id parent;  ///< Of a kernel whose call names no other.
  int island = 0;
  /// The search's prompt that the agent works on, if any. The search then confirms its kernels.
  Id prompt;
  std::string conversation;
  KEVO_MEMBERS(model, idea, parent, island, prompt, conversation)
};

struct ToolCall {
  std::string tool;
  std::string arguments;  ///< A JSON object, as the text that the model wrote.
  /// The names of the problems that the caller may use; all, if it is empty.
  std::vector<std::string> problems;
  Attribution by;
  KEVO_MEMBERS(tool, arguments, problems, by)
};

struct ToolResult {
  std::string text;  ///< For the model.
  /// The call could not be carried out. A kernel that is wrong or does not compile is no error.
  bool is_error = false;
  /// An error that the same call will not have once the problem's device is there.
  bool needs_device = false;
  Id kernel;           ///< The kernel that it archived or worked on; for `tune`, the fastest.
  double time_ms = 0;  ///< That kernel's screening time, if it is right.
  KEVO_MEMBERS(text, is_error, needs_device, kernel, time_ms)
};

}  // namespace kevo::api
