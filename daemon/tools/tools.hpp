// The entry to the table of tools from inside kevod. It is an interface, because the table is built
// on the scheduler and the scheduler's agents call it. For the loop's thread only.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/protocol/tools.hpp"

namespace kevo {

struct ToolCaller {
  /// Called once, on the loop, and never before `Tools::call` has returned.
  std::function<void(const api::ToolResult&)> done;
  /// Optional. Told what a long call has begun to do, such as "profiling 3f9a61c07d".
  std::function<void(const std::string&)> progress;
  /// Optional. Once it returns false, the call starts no further work.
  std::function<bool()> waits;
};

class Tools {
 public:
  virtual ~Tools() = default;

  /// Always the same for the same request, so that providers can cache it.
  virtual std::vector<api::ToolInfo> list(const api::ToolsRequest& request) const = 0;

  /// Never throws: whatever is wrong with a call is in its result. A call may be made again, as
  /// after a restart. It then archives nothing twice, and reuses the verdicts that it got.
  virtual void call(const api::ToolCall& call, ToolCaller caller) = 0;

  /// Whether a call that ended with `needs_device` is worth making again.
  virtual bool has_device(const std::string& problem) = 0;

  /// The scheduler calls it in every turn, to move along the calls that wait for its jobs.
  virtual void advance() = 0;
};

}  // namespace kevo
