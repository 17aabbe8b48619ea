// An outside agent, with a kevod of its own that is not searching.
#pragma once

#include "daemon/protocol/codec.hpp"
#include "daemon/protocol/socket.hpp"
#include "tests/daemon/driver/home.hpp"

namespace kevo::test {

class Agent {
 public:
  explicit Agent(const Home& home, std::vector<std::string> problems = {"twice"});
  ~Agent();
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  /// Throws if kevod refuses it.
  Json request(const std::string& command, Json members);
  api::ToolResult call_with_text(const std::string& tool, const std::string& arguments);
  api::ToolResult call(const std::string& tool, const Json& arguments = Json::object()) {
    return call_with_text(tool, to_text(arguments));
  }

  api::ToolCall caller;  ///< Its `problems` and `by` go with each call.
  std::string progress;  ///< All that it has been told.

 private:
  std::unique_ptr<Process> daemon_;
  std::optional<control::Channel> channel_;
};

/// The argument `edits`, of one edit.
Json edit(const std::string& search, const std::string& replace);

}  // namespace kevo::test
