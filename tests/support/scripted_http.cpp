#include "tests/support/scripted_http.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <system_error>
#include <utility>

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

bool receive_more(int connection, std::string& bytes) {
  std::array<char, 16384> buffer{};
  const ssize_t count = recv(connection, buffer.data(), buffer.size(), 0);
  if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && errno == EINTR);
}

void send_all(int connection, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;  // The client has gone, as some tests intend.
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

HttpRequest parse_head(std::string_view head) {
  const std::vector<std::string_view> lines = split(head, '\n');
  const std::vector<std::string_view> words = split(lines.front(), ' ');
  HttpRequest request{.method = std::string(words.at(0)), .path = std::string(words.at(1))};
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::size_t colon = lines[i].find(':');
    std::string name(lines[i].substr(0, colon));
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    request.headers[name] = trim(lines[i].substr(colon + 1));
  }
  return request;
}

std::optional<HttpRequest> read_request(int connection) {
  constexpr std::string_view head_end = "\r\n\r\n";
  std::string bytes;
  while (bytes.find(head_end) == std::string::npos) {
    if (!receive_more(connection, bytes)) return std::nullopt;
  }
  const std::size_t head_size = bytes.find(head_end);
  HttpRequest request = parse_head(std::string_view(bytes).substr(0, head_size));
  request.body = bytes.substr(head_size + head_end.size());
  const auto length = request.headers.find("content-length");
  while (length != request.headers.end() && request.body.size() < std::stoul(length->second)) {
    if (!receive_more(connection, request.body)) return std::nullopt;
  }
  return request;
}

std::string choice_event(const Json& delta, const Json& finish_reason) {
  const Json choice{{"index", 0}, {"delta", delta}, {"finish_reason", finish_reason}};
  return to_text({{"choices", Json::array({choice})}});
}

}  // namespace

HttpResponse json_response(int status, std::string body) {
  return {.status = status,
          .headers = {{"Content-Type", "application/json"}},
          .chunks = {{.bytes = std::move(body)}}};
}

HttpResponse event_stream(const std::vector<std::string>& payloads) {
  HttpResponse response{.headers = {{"Content-Type", "text/event-stream"}}};
  for (const std::string& payload : payloads) {
    response.chunks.push_back({.bytes = "data: " + payload + "\n\n"});
  }
  return response;
}

HttpResponse openai_completion(std::string_view text, const Completion& completion) {
  std::vector<std::string> payloads;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    payloads.push_back(choice_event({{"content", text.substr(0, length)}}, nullptr));
    text.remove_prefix(length);
  }
  payloads.push_back(choice_event(Json::object(), completion.finish_reason));
  const Json usage{{"prompt_tokens", completion.input_tokens},
                   {"completion_tokens", completion.output_tokens},
                   {"total_tokens", completion.input_tokens + completion.output_tokens}};
  payloads.push_back(to_text({{"choices", Json::array()}, {"usage", usage}}));
  payloads.emplace_back("[DONE]");
  return event_stream(payloads);
}

std::string prompt_in(const HttpRequest& request) {
  const Json body = Json::parse(request.body);
  std::string prompt;
  for (const Json& message : body.at("messages")) {
    prompt += (prompt.empty() ? "" : "\n\n") + message.at("content").get<std::string>();
  }
  return prompt;
}

ScriptedHttp::ScriptedHttp(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::thread([this] { accept_connections(); });
}

ScriptedHttp::ScriptedHttp(std::vector<HttpResponse> script)
    : ScriptedHttp([script = std::move(script), next = std::size_t{0}](const HttpRequest&) mutable {
        return script.at(std::min(next++, script.size() - 1));
      }) {}

ScriptedHttp::~ScriptedHttp() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  ended_.notify_all();
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
}

std::string ScriptedHttp::url() const {
  return fmt::format("http://127.0.0.1:{}/v1", port_);
}

std::vector<HttpRequest> ScriptedHttp::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void ScriptedHttp::accept_connections() {
  while (pause({})) {
    close_served();
    const int connection = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    if (connection < 0) continue;
    const int on = 1;
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    connections_.emplace(connection, [this, connection] { serve(connection); });
  }
  for (auto& [connection, thread] : connections_) {
    shutdown(connection, SHUT_RDWR);
    thread.join();
    close(connection);
  }
}

void ScriptedHttp::close_served() {
  std::unique_lock lock(mutex_);
  const std::vector<int> served = std::exchange(served_, {});
  lock.unlock();
  for (const int connection : served) {
    connections_.extract(connection).mapped().join();
    close(connection);
  }
}

void ScriptedHttp::serve(int connection) {
  if (const std::optional<HttpRequest> request = read_request(connection)) {
    std::unique_lock turn(handler_mutex_);
    {
      const std::lock_guard lock(mutex_);
      requests_.push_back(*request);
    }
    const HttpResponse response = handler_(*request);
    turn.unlock();
    respond(connection, response);
  }
  shutdown(connection, SHUT_RDWR);
  const std::lock_guard lock(mutex_);
  served_.push_back(connection);
}

void ScriptedHttp::respond(int connection, const HttpResponse& response) {
  if (response.status != 0) {
    std::string head = fmt::format("HTTP/1.1 {} Scripted\r\n", response.status);
    for (const auto& [name, value] : response.headers) head += name + ": " + value + "\r\n";
    send_all(connection, head + "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n");
    for (const HttpChunk& chunk : response.chunks) {
      if (!pause(chunk.delay)) return;
      if (chunk.bytes.empty()) continue;  // An empty chunk would end the body.
      send_all(connection, fmt::format("{:x}\r\n{}\r\n", chunk.bytes.size(), chunk.bytes));
    }
    if (response.end == HttpEnd::finish) send_all(connection, "0\r\n\r\n");
  }
  if (response.end == HttpEnd::stall) pause(std::chrono::hours(24));
}

bool ScriptedHttp::pause(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return !ended_.wait_for(lock, time, [this] { return ending_; });
}

}  // namespace kevo::test
