// Carries out the tool calls of agents' turns, and ends their branches. All that it knows is in the
// archive, so a conversation goes on after a restart, also on another machine. For the loop's
// thread only.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "daemon/agents/transcript.hpp"
#include "daemon/loop/event_loop.hpp"
#include "daemon/models/model_settings.hpp"
#include "daemon/scheduling/search_store.hpp"
#include "daemon/tools/tools.hpp"
#include "util/clock.hpp"

namespace kevo {

class Conversations {
 public:
  struct Listener {
    /// A call has archived a kernel of the agent's own.
    std::function<void(const OpenPrompt&, const Id& kernel)> on_kernel;
    /// Must close the prompt, or throw.
    std::function<void(const OpenPrompt&, const Reply& closing)> on_end;
  };

  Conversations(Archive& archive, SearchStore& store, const Signals& signals, Listener listener);

  /// Before any of the rest.
  void use_tools(Tools& tools);

  /// Unless the model's latest turn is archived already, and has yet to be taken.
  std::optional<agents::TurnRequest> next_request(const OpenPrompt& open,
                                                  const ModelSettings& model) const;
  /// The turn with its calls found.
  Reply read(const OpenPrompt& open, Reply turn) const;

  /// Archives a new turn. With a `waiter`, its calls are made even if its problem is not being
  /// searched, and the waiter is called once they are done or lack a device.
  void take(const OpenPrompt& open, const Reply& turn, Task waiter = {});
  /// Starts the next call of each turn of these problems, and concludes the turns that have none.
  void advance(const ProblemNames& problems);

  /// Whether it has a turn that is taken and not concluded, so that no model is to be asked.
  bool is_pending(const Id& prompt) const { return pending_.contains(prompt); }
  /// Whether one of the problem's pending turns can get on here.
  bool busy(const std::string& problem) const;

 private:
  struct Pending {
    OpenPrompt open;
    agents::Turns turns;  ///< The pending one is the last.
    Task waiter;
    bool running = false;
    bool unsaved = false;
    std::optional<Clock::time_point> lacked_device;
  };

  bool can_call(const Pending& pending) const;
  void start_call(Pending& pending, std::size_t index);
  void finish_call(Pending& pending, std::size_t index, const api::ToolResult& result);
  void conclude(const Pending& pending);

  Archive& archive_;
  SearchStore& store_;
  const Signals& signals_;
  Listener listener_;
  Tools* tools_ = nullptr;
  agents::ToolList tool_list_;
  std::map<Id, Pending> pending_;  ///< By prompt.
};

}  // namespace kevo
