#include "daemon/loop/control_server.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <cerrno>
#include <deque>
#include <map>

#include "daemon/protocol/message.hpp"

namespace kevo {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Stream = asio::posix::stream_descriptor;

constexpr std::size_t max_unsent_bytes = 64U << 20U;
constexpr std::size_t block_bytes = 32U << 10U;
/// Of all clients' unfinished requests together.
constexpr std::size_t max_held_bytes = 2 * control::max_request_bytes;
/// Leaves half of the usual limit on descriptors to the archive and the workers.
constexpr std::size_t max_clients = 512;
constexpr int max_stall_seconds = 10;

struct Client {
  ClientId id;
  Stream stream;
  std::string inbox;
  std::deque<std::string> outbox;
  std::size_t unsent_bytes = 0;
  int silent_seconds = 0;
  std::array<char, block_bytes> block;
};

bool is_owner(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == geteuid() || peer.uid == 0);
}

void turn_away(int socket, const std::string& why) {
  const std::string line = control::refusal(why);
  ::send(socket, line.data(), line.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void hang_up(Stream& stream) {
  error_code ignored;
  stream.close(ignored);  // NOLINT(bugprone-unused-return-value): it is closed either way
}

/// The pending write keeps the client alive, so one that has left still gets its last answers.
void write_next(const std::shared_ptr<Client>& client) {
  asio::async_write(client->stream, asio::buffer(client->outbox.front()),
                    [client](error_code error, std::size_t bytes) {
                      if (error) return;
                      client->unsent_bytes -= bytes;
                      client->outbox.pop_front();
                      if (!client->outbox.empty()) write_next(client);
                    });
}

void queue(const std::shared_ptr<Client>& client, std::string line) {
  if (client->unsent_bytes > max_unsent_bytes) {
    hang_up(client->stream);  // its pending read fails, and reports that it left
    return;
  }
  client->unsent_bytes += line.size();
  client->outbox.push_back(std::move(line));
  if (client->outbox.size() == 1) write_next(client);
}

}  // namespace

struct ControlServer::State {
  asio::io_context& context;
  Stream listener{context};
  asio::steady_timer respite{context};
  Callbacks callbacks;
  std::map<ClientId, std::shared_ptr<Client>> clients;
  ClientId last_id = 0;
  std::size_t held_bytes = 0;

  // Asio's own accept leaves the descriptor open across exec, where workers would inherit it.
  void accept_waiting() {
    while (listener.is_open()) {
      Descriptor socket(accept4(listener.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!socket) return wait_for_clients(errno != EAGAIN);
      if (!is_owner(socket.get())) {
        turn_away(socket.get(),
                  "this kevod is another user's. Set KEVO_HOME to a folder of your own");
      } else if (clients.size() >= max_clients) {
        turn_away(socket.get(),
                  fmt::format("kevod has {} clients already. Try later", max_clients));
      } else {
        enter(std::move(socket));
      }
    }
  }

  void wait_for_clients(bool after_failure) {
    const auto resume = [this](error_code error) {
      if (!error) accept_waiting();
    };
    if (!after_failure) return listener.async_wait(Stream::wait_read, resume);
    respite.expires_after(std::chrono::milliseconds(100));
    respite.async_wait(resume);
  }

  void enter(Descriptor socket) {
    const auto client =
        std::make_shared<Client>(Client{++last_id, Stream(context, socket.release())});
    clients[client->id] = client;
    read_next(client);
  }

  /// Counts its own calls, so that time for which the loop was held up is not held against a
  /// client.
  void drop_stalled() {
    for (const auto& [id, client] : clients) {
      if (client->inbox.empty() || ++client->silent_seconds != max_stall_seconds) continue;
      turn_away(client->stream.native_handle(), "the request stops short of its newline");
      hang_up(client->stream);
    }
  }

  void read_next(const std::shared_ptr<Client>& client) {
    client->stream.async_read_some(asio::buffer(client->block),
                                   [this, client](error_code error, std::size_t length) {
                                     if (!listener.is_open()) return;
                                     if (error) return drop(client);
                                     client->inbox.append(client->block.data(), length);
                                     held_bytes += length;
                                     take_line(client, client->inbox.size() - length);
                                   });
  }

  /// One line a turn, so that a client that sends many does not keep the loop to itself.
  void take_line(const std::shared_ptr<Client>& client, std::size_t searched) {
    if (!listener.is_open()) return;
    client->silent_seconds = 0;
    const std::size_t end = client->inbox.find('\n', searched);
    if (const std::string why = excess(std::min(end, client->inbox.size())); !why.empty()) {
      queue(client, control::refusal(why));
      return drop(client);
    }
    if (end == std::string::npos) return read_next(client);

    std::string line = std::exchange(client->inbox, client->inbox.substr(end + 1));
    line.resize(end);
    held_bytes -= end + 1;
    asio::post(context, [this, client] { take_line(client, 0); });
    callbacks.on_line(client->id, line);
  }

  std::string excess(std::size_t request_bytes) const {
    if (request_bytes > control::max_request_bytes) {
      return fmt::format("the request is over {} MB", control::max_request_bytes >> 20U);
    }
    const bool crowds_out = held_bytes > max_held_bytes && request_bytes > block_bytes;
    return crowds_out ? "too many large requests are coming in at once. Try again" : "";
  }

  void drop(const std::shared_ptr<Client>& client) {
    held_bytes -= std::exchange(client->inbox, {}).size();
    clients.erase(client->id);
    callbacks.on_leave(client->id);
  }
};

ControlServer::ControlServer(EventLoop& loop) : state_(std::make_unique<State>(loop.context())) {
  loop.every(std::chrono::seconds(1), [this] { state_->drop_stalled(); });
}

ControlServer::~ControlServer() {
  for (const auto& [id, client] : state_->clients) hang_up(client->stream);
}

void ControlServer::serve(Descriptor listener, Callbacks callbacks) {
  state_->callbacks = std::move(callbacks);
  state_->listener.assign(listener.release());
  state_->listener.non_blocking(true);
  state_->accept_waiting();
}

void ControlServer::stop_serving() {
  hang_up(state_->listener);
}

void ControlServer::send(ClientId id, std::string line) {
  const auto found = state_->clients.find(id);
  if (found == state_->clients.end()) return;
  queue(found->second, std::move(line));
}

}  // namespace kevo
