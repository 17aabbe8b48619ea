// The one table of tools, for every kind of agent. For the loop's thread only.
#pragma once

#include <list>

#include "daemon/tools/call.hpp"

namespace kevo::tools {

/// In the order in which agents see them.
const std::vector<Tool>& all_tools();

class Table : public Tools {
 public:
  /// Joins the scheduler.
  Table(EventLoop& loop, Scheduler& scheduler);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  std::vector<api::ToolInfo> list(const api::ToolsRequest& request) const override;
  void call(const api::ToolCall& request, ToolCaller caller) override;
  bool has_device(const std::string& problem) override;
  void advance() override;

 private:
  EventLoop& loop_;
  Scheduler& scheduler_;
  DeviceCheck devices_;
  std::list<Call> calls_;
};

}  // namespace kevo::tools
