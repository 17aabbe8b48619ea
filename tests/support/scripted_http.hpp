// An HTTP server on loopback that answers as a test tells it to.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace kevo::test {

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  std::string body;
};

struct HttpChunk {
  std::string bytes;
  std::chrono::milliseconds delay{0};  ///< Before it is sent.
};

enum class HttpEnd {
  finish,   ///< End the body properly.
  hang_up,  ///< Close the connection in the middle of the body.
  stall,    ///< Say no more until the server ends.
};

struct HttpResponse {
  int status = 200;  ///< 0 sends no head or body, which leaves only `end`.
  std::map<std::string, std::string> headers;
  std::vector<HttpChunk> chunks;
  HttpEnd end = HttpEnd::finish;
};

HttpResponse json_response(int status, std::string body);

/// Server-sent events, a chunk for each payload.
HttpResponse event_stream(const std::vector<std::string>& payloads);

struct Completion {
  std::string finish_reason = "stop";
  int input_tokens = 100;
  int output_tokens = 50;
};

/// `text` as OpenAI's Chat Completions streams it: deltas, the finish reason, usage and `[DONE]`.
HttpResponse openai_completion(std::string_view text, const Completion& completion = {});

/// The contents of a Chat Completions request's messages, with a blank line between them.
std::string prompt_in(const HttpRequest& request);

class ScriptedHttp {
 public:
  /// Runs on the connection's own thread, for one request at a time.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  /// Listens on a free port of 127.0.0.1.
  explicit ScriptedHttp(Handler handler);
  /// Gives the responses in order, then the last one again and again.
  explicit ScriptedHttp(std::vector<HttpResponse> script);
  /// Cuts delays and stalls short.
  ~ScriptedHttp();

  /// "http://127.0.0.1:PORT/v1"
  std::string url() const;
  /// Every request so far, answered or not.
  std::vector<HttpRequest> requests() const;

 private:
  void accept_connections();
  void close_served();
  void serve(int connection);
  void respond(int connection, const HttpResponse& response);
  /// False if the server is ending.
  bool pause(std::chrono::milliseconds time);

  Handler handler_;
  std::mutex handler_mutex_;
  int listener_ = -1;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable ended_;
  bool ending_ = false;
  std::vector<HttpRequest> requests_;
  std::vector<int> served_;
  std::map<int, std::thread> connections_;  ///< By descriptor; the accepting thread's own.
  std::thread acceptor_;
};

}  // namespace kevo::test
