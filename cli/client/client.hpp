// kevo's connection to kevod. Every failure, and every refusal by kevod, is an Error.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "daemon/protocol/codec.hpp"
#include "daemon/protocol/folders.hpp"
#include "daemon/protocol/socket.hpp"

namespace kevo::cli {

class Client {
 public:
  /// Gets each event while a request is open, and null a few times a second between them.
  using Listener = std::function<void(const Json& event)>;

  /// Connects at the first `call`.
  Client() = default;
  /// Waits for a kevod that ends with this client, so that the archive can be copied at once.
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// Never starts a kevod. Returns whether one is ready.
  bool connect_if_running();

  /// Starts a kevod if none runs. If a service takes over meanwhile, `request` is sent to that one,
  /// as it is by then.
  template <class Request, class Result>
  Result call(api::Method<Request, Result> method,
              const std::type_identity_t<Request>& request = {}, const Listener& listener = {}) {
    Json result;
    while (!try_call(method.command, request, listener, result)) continue;
    return result.get<Result>();
  }

  /// Sends a request whose answer is of no interest; for use in a Listener.
  void signal(const std::string& command);

  const Folders& folders() const { return folders_; }

 private:
  enum class Outcome { answered, handed_over, lost };

  void connect();
  /// Returns false if a service took over.
  bool try_call(const std::string& command, const Json& request, const Listener& listener,
                Json& result);
  Outcome exchange(const std::string& command, Json request, const Listener& listener,
                   Json& result);

  Folders folders_ = locate_folders();
  std::optional<control::Channel> channel_;
  int last_tag_ = 0;
};

/// Asks once, on a connection of its own.
template <class Request, class Result>
Result call(api::Method<Request, Result> method, const std::type_identity_t<Request>& request = {},
            const Client::Listener& listener = {}) {
  return Client().call(method, request, listener);
}

/// A PROBLEM of the command line as a request names it: a path brings its files along.
api::ProblemRef problem_ref(const std::string& word);
api::ProblemRefs problem_refs(const std::vector<std::string>& words);

/// The content of a FILE of the command line; "-" is standard input.
std::string file_argument(const std::string& word);

}  // namespace kevo::cli
