// kevod's tools, as one agent may use them. Thread-safe.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "cli/client/client.hpp"
#include "cli/mcp/server.hpp"

namespace kevo::mcp {

/// One of the search's prompts for code, which kevod has given to a coding agent.
struct Branch {
  std::string problem;
  Id prompt;               ///< It sets the model, the parent and the idea of each kernel.
  std::int64_t calls = 0;  ///< How many tool calls the agent may make.
};

class Toolbox {
 public:
  /// For the user's own agent, which also gets local_files.hpp's additions. It may use these
  /// problems, which are added before its first call, or every added one if there are none.
  explicit Toolbox(api::ProblemRefs problems) : named_(std::move(problems)) {}
  /// For an agent that kevod has started. It never starts a kevod.
  explicit Toolbox(const Branch& branch) : branch_(branch), problems_{branch.problem} {}

  Json list();
  ToolAnswer call(const Call& call);

 private:
  /// Each call has a connection of its own, and closing that cancels the call.
  void connect(cli::Client& client);
  /// An on-demand kevod ends with its last client, so one more connection stays open.
  void keep_daemon();
  std::vector<std::string> added_problems(cli::Client& client, const Progress& progress);

  const api::ProblemRefs named_;
  const std::optional<Branch> branch_;
  std::atomic<std::int64_t> calls_ = 0;

  std::mutex keeping_;
  std::optional<cli::Client> keeper_;
  std::mutex listing_;
  Json tools_;
  std::timed_mutex adding_;
  std::vector<std::string> problems_;
};

}  // namespace kevo::mcp
