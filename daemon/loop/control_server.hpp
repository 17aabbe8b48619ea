// Carries lines between the loop and the clients of the control socket. It never waits for a
// client, and turns away one that is another user's, one too many, oversized, or stalled in the
// middle of a line. Use it from the loop's thread only.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "daemon/loop/event_loop.hpp"
#include "util/descriptor.hpp"

namespace kevo {

using ClientId = std::uint64_t;

class ControlServer {
 public:
  struct Callbacks {
    std::function<void(ClientId, const std::string& line)> on_line;
    std::function<void(ClientId)> on_leave;
  };

  explicit ControlServer(EventLoop& loop);
  /// Closes every connection.
  ~ControlServer();

  void serve(Descriptor listener, Callbacks callbacks);
  /// Takes no more clients or lines; `send` still works.
  void stop_serving();

  /// Does nothing if the client has left. A client that lets its answers pile up is dropped.
  void send(ClientId client, std::string line);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kevo
