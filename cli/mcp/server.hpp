// A server of tools by the Model Context Protocol. It speaks the revisions that open with
// `initialize`, and the later one in which each request names its revision.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "cli/mcp/message_reader.hpp"

namespace kevo::mcp {

constexpr std::size_t max_open_requests = 32;

/// Called often during slow work, with what is being done or with nothing. It throws Cancelled
/// once the answer is no longer wanted.
using Progress = std::function<void(const std::string& doing)>;
struct Cancelled : std::exception {};

struct Call {
  std::string tool;
  Json arguments;      ///< An object.
  std::string client;  ///< What the client calls itself. Or empty.
  Progress progress;
};

struct ToolAnswer {
  std::string text;
  bool is_error = false;
};

/// What the server offers. Its functions run on several threads at once.
struct Offer {
  std::string version;
  std::string instructions;
  /// The protocol's descriptions of the tools.
  std::function<Json()> list;
  /// For a tool of that list. The model is shown an Error as a failed call.
  std::function<ToolAnswer(const Call&)> call;
};

class Server {
 public:
  /// `write` gets whole lines, one at a time, and must not throw.
  Server(Offer offer, std::function<void(const std::string&)> write);
  /// Cancels the slow requests, and waits for every thread.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Takes what the client has sent. It does not wait for any tool.
  void receive(std::string_view bytes);
  /// Returns when each open request has ended.
  void wait();

 private:
  struct Request;
  /// Called once for each message; with null if that gets no response.
  using Answer = std::function<void(const Json& response)>;

  void take_line(const Line& line);
  void take_message(const Json& message, const Answer& answer);
  void take_request(const std::shared_ptr<Request>& request, const Answer& answer);
  void read_revision(Request& request) const;
  void start(const std::shared_ptr<Request>& request, const Answer& answer);
  void cancel(const Json& id);
  Json initialize(const Json& params);
  Json identity() const;
  Json list_tools(const Request& request) const;
  Json call_tool(const Request& request);
  Progress progress_of(const Request& request);
  Json response_to(const Request& request, const std::function<Json()>& result) const;
  void send(const Json& message);

  const Offer offer_;
  const std::function<void(const std::string&)> write_;
  MessageReader reader_;
  std::optional<std::string> client_;  ///< Its name, once it has sent `initialize`.
  std::atomic<bool> closing_ = false;
  std::mutex writing_;
  std::mutex mutex_;  ///< Guards `open_`.
  std::map<Json, std::shared_ptr<Request>> open_;
  std::list<std::future<void>> threads_;
};

}  // namespace kevo::mcp
