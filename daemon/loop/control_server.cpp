#include "daemon/loop/control_server.hpp"

#include <sys/socket.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/read_until.hpp>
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

struct Client {
  ClientId id;
  Stream stream;
  std::string inbox;
  std::deque<std::string> outbox;
  std::size_t unsent_bytes = 0;
};

bool is_owner(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == geteuid() || peer.uid == 0);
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

}  // namespace

struct ControlServer::State {
  asio::io_context& context;
  Stream listener{context};
  asio::steady_timer respite{context};
  Callbacks callbacks;
  std::map<ClientId, std::shared_ptr<Client>> clients;
  ClientId last_id = 0;

  // Asio's own accept leaves the descriptor open across exec, where workers would inherit it.
  void accept_waiting() {
    while (listener.is_open()) {
      control::Descriptor socket(accept4(listener.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!socket) return wait_for_clients(errno != EAGAIN);
      if (!is_owner(socket.get())) continue;
      const auto client =
          std::make_shared<Client>(Client{++last_id, Stream(context, socket.release())});
      clients[client->id] = client;
      read_next(client);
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

  void read_next(const std::shared_ptr<Client>& client) {
    asio::async_read_until(
        client->stream, asio::dynamic_buffer(client->inbox, control::max_request_bytes), '\n',
        [this, client](error_code error, std::size_t length) { on_read(client, error, length); });
  }

  void on_read(const std::shared_ptr<Client>& client, error_code error, std::size_t length) {
    if (!listener.is_open()) return;
    if (error == asio::error::not_found) callbacks.on_oversized(client->id);
    if (error) {
      clients.erase(client->id);
      callbacks.on_leave(client->id);
      return;
    }
    const std::string line = client->inbox.substr(0, length - 1);
    client->inbox.erase(0, length);
    read_next(client);
    callbacks.on_line(client->id, line);
  }
};

ControlServer::ControlServer(EventLoop& loop) : state_(std::make_unique<State>(loop.context())) {}

ControlServer::~ControlServer() {
  for (const auto& [id, client] : state_->clients) hang_up(client->stream);
}

void ControlServer::serve(control::Descriptor listener, Callbacks callbacks) {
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
  const std::shared_ptr<Client>& client = found->second;
  if (client->unsent_bytes > max_unsent_bytes) {
    hang_up(client->stream);  // its pending read fails, and reports that it left
    return;
  }
  client->unsent_bytes += line.size();
  client->outbox.push_back(std::move(line));
  if (client->outbox.size() == 1) write_next(client);
}

}  // namespace kevo
