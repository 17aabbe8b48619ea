#include "cli/mcp/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/mcp/rpc.hpp"
#include "daemon/protocol/json_text.hpp"
#include "util/clock.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::mcp {
namespace {

constexpr const char* stateless_revision = "2026-07-28";
constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18",
                                                              "2025-03-26", "2024-11-05"};
constexpr const char* revision_key = "io.modelcontextprotocol/protocolVersion";
constexpr const char* capabilities_key = "io.modelcontextprotocol/clientCapabilities";

/// Between notes of progress when there is no news. Clients restart their timeouts on them.
constexpr std::chrono::seconds heartbeat{5};
constexpr std::size_t max_name_bytes = 64;

std::string client_name(const Json& info) {
  return shortened(text_member(info, "name"), max_name_bytes);
}

Json capabilities() {
  return {{"tools", Json::object()}};
}

/// What is offered depends on the command line, which may differ at the next start.
Json uncached(Json result) {
  result["ttlMs"] = 0;
  result["cacheScope"] = "private";
  return result;
}

Json unsupported(const Json& id, const std::string& revision) {
  Json response = error_response(id, Code::unsupported_version, "unsupported protocol version");
  response["error"]["data"] = {{"supported", Json::array({stateless_revision})},
                               {"requested", shortened(revision, max_name_bytes)}};
  return response;
}

/// The responses to a list of messages, which revision 2025-03-26 allows.
struct Batch {
  std::mutex mutex;
  std::size_t awaited = 0;
  Json responses = Json::array();
};

}  // namespace

struct Server::Request {
  Json id;
  std::string method;
  Json params;
  std::string client;
  bool stateless = false;
  std::atomic<bool> cancelled = false;

  const Json& meta(const char* key) const { return member(member(params, "_meta"), key); }
};

Server::Server(Offer offer, std::function<void(const std::string&)> write)
    : offer_(std::move(offer)), write_(std::move(write)) {}

Server::~Server() {
  closing_ = true;
  wait();
}

void Server::wait() {
  threads_.clear();
}

void Server::receive(std::string_view bytes) {
  for (const Line& line : reader_.feed(bytes)) take_line(line);
}

void Server::take_line(const Line& line) {
  if (!line.fault.empty()) {
    return send(error_response(member(line.message, "id"), Code::parse_error, line.fault));
  }
  if (!line.message.is_array() || line.message.empty()) {
    return take_message(line.message, [this](const Json& response) {
      if (!response.is_null()) send(response);
    });
  }
  const auto batch = std::make_shared<Batch>();
  batch->awaited = line.message.size();
  for (const Json& message : line.message) {
    take_message(message, [this, batch](const Json& response) {
      const std::lock_guard lock(batch->mutex);
      if (!response.is_null()) batch->responses.push_back(response);
      if (--batch->awaited == 0 && !batch->responses.empty()) send(batch->responses);
    });
  }
}

void Server::take_message(const Json& message, const Answer& answer) {
  const Json& id = member(message, "id");
  const std::string method = text_member(message, "method");
  if (method.empty() && (message.contains("result") || message.contains("error"))) {
    return answer(Json());  // This server asks nothing, and a response is never answered.
  }
  if (text_member(message, "jsonrpc") != "2.0" || method.empty() ||
      (message.contains("id") && !is_id(id))) {
    return answer(error_response(
        id, Code::invalid_request,
        R"(a request needs "jsonrpc": "2.0", a method, and an id that is a string or an integer)"));
  }
  if (id.is_null()) {
    if (method == "notifications/cancelled") cancel(member(member(message, "params"), "requestId"));
    return answer(Json());
  }
  const auto request = std::make_shared<Request>();
  request->id = id;
  request->method = method;
  request->params = member(message, "params");
  try {
    take_request(request, answer);
  } catch (const RpcError& error) {
    answer(error.code == Code::unsupported_version ? unsupported(id, error.what())
                                                   : error_response(id, error.code, error.what()));
  }
}

void Server::take_request(const std::shared_ptr<Request>& request, const Answer& answer) {
  const std::string& method = request->method;
  if (!request->params.is_null() && !request->params.is_object()) {
    throw RpcError(Code::invalid_params, "params must be an object");
  }
  if (method == "initialize") {
    return answer(response_to(*request, [&] { return initialize(request->params); }));
  }
  if (method == "ping") return answer(response_to(*request, [] { return Json::object(); }));
  read_revision(*request);
  if (method == "tools/list" || method == "tools/call") return start(request, answer);
  if (method != "server/discover" || !request->stateless) {
    throw RpcError(Code::method_not_found,
                   fmt::format("there is no method '{}'", shortened(method, max_name_bytes)));
  }
  answer(response_to(*request, [&] {
    return uncached({{"supportedVersions", Json::array({stateless_revision})},
                     {"capabilities", capabilities()},
                     {"instructions", offer_.instructions}});
  }));
}

void Server::read_revision(Request& request) const {
  const Json& revision = request.meta(revision_key);
  if (revision.is_null() && client_) {
    request.client = *client_;
    return;
  }
  if (revision.is_string() && revision != stateless_revision) {
    throw RpcError(Code::unsupported_version, revision.get<std::string>());
  }
  if (!revision.is_string() || !request.meta(capabilities_key).is_object()) {
    throw RpcError(Code::invalid_params, fmt::format("send initialize first, or {} and {} in _meta",
                                                     revision_key, capabilities_key));
  }
  request.stateless = true;
  request.client = client_name(request.meta("io.modelcontextprotocol/clientInfo"));
}

Json Server::initialize(const Json& params) {
  const std::string wanted = text_member(params, "protocolVersion");
  if (wanted.empty()) throw RpcError(Code::invalid_params, "initialize needs a protocolVersion");
  client_ = client_name(member(params, "clientInfo"));
  const bool known = std::ranges::count(handshake_revisions, wanted) > 0;
  return {{"protocolVersion", known ? wanted : std::string(handshake_revisions.front())},
          {"capabilities", capabilities()},
          {"serverInfo", identity()},
          {"instructions", offer_.instructions}};
}

Json Server::identity() const {
  return {{"name", "kevo"}, {"version", offer_.version}};
}

void Server::start(const std::shared_ptr<Request>& request, const Answer& answer) {
  threads_.remove_if([](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  const std::lock_guard lock(mutex_);
  if (open_.size() >= max_open_requests) {
    throw RpcError(Code::internal_error,
                   fmt::format("{} calls are under way. Wait for one to end", max_open_requests));
  }
  if (!open_.emplace(request->id, request).second) {
    throw RpcError(Code::invalid_request, "a request with this id is still open");
  }
  threads_.push_back(std::async(std::launch::async, [this, request, answer] {
    const Json response = response_to(*request, [&] {
      return request->method == "tools/list" ? list_tools(*request) : call_tool(*request);
    });
    {
      const std::lock_guard ending(mutex_);
      open_.erase(request->id);
    }
    answer(request->cancelled ? Json() : response);
  }));
}

void Server::cancel(const Json& id) {
  const std::lock_guard lock(mutex_);
  if (is_id(id) && open_.contains(id)) open_.at(id)->cancelled = true;
}

Json Server::list_tools(const Request& request) const {
  if (!member(request.params, "cursor").is_null()) {
    throw RpcError(Code::invalid_params, "the list has one page, so it takes no cursor");
  }
  const Json result{{"tools", offer_.list()}};
  return request.stateless ? uncached(result) : result;
}

Json Server::call_tool(const Request& request) {
  const std::string name = shortened(text_member(request.params, "name"), max_name_bytes);
  std::vector<std::string> names;
  for (const Json& tool : offer_.list()) names.push_back(text_member(tool, "name"));
  if (std::ranges::count(names, name) == 0) {
    throw RpcError(Code::invalid_params,
                   fmt::format("there is no tool '{}'; {}", name, name_advice(name, names)));
  }
  const Json& arguments = member(request.params, "arguments");
  if (!arguments.is_null() && !arguments.is_object()) {
    throw RpcError(Code::invalid_params, "arguments must be an object");
  }
  ToolAnswer answer;
  try {
    answer = offer_.call({.tool = name,
                          .arguments = arguments.is_null() ? Json::object() : arguments,
                          .client = request.client,
                          .progress = progress_of(request)});
  } catch (const std::runtime_error& error) {
    answer = {.text = error.what(), .is_error = true};
  }
  const Json content{{"type", "text"}, {"text", answer.text}};
  return {{"content", Json::array({content})}, {"isError", answer.is_error}};
}

Progress Server::progress_of(const Request& request) {
  struct Told {
    int notes = 0;
    std::string doing = "working";
    Clock::time_point when = Clock::now();
  };
  return [this, &request, told = std::make_shared<Told>()](const std::string& doing) {
    if (request.cancelled || closing_) throw Cancelled();
    const Json& token = request.meta("progressToken");
    const bool is_news = !doing.empty() && doing != told->doing;
    if (!is_id(token) || (!is_news && Clock::now() - told->when < heartbeat)) return;
    if (is_news) told->doing = doing;
    told->when = Clock::now();
    send({{"jsonrpc", "2.0"},
          {"method", "notifications/progress"},
          {"params",
           {{"progressToken", token}, {"progress", ++told->notes}, {"message", told->doing}}}});
  };
}

Json Server::response_to(const Request& request, const std::function<Json()>& result) const {
  try {
    Json members = result();
    if (request.stateless) {
      members["resultType"] = "complete";
      members["_meta"]["io.modelcontextprotocol/serverInfo"] = identity();
    }
    return {{"jsonrpc", "2.0"}, {"id", request.id}, {"result", std::move(members)}};
  } catch (const Cancelled&) {
    return nullptr;
  } catch (const RpcError& error) {
    return error_response(request.id, error.code, error.what());
  } catch (const std::exception& error) {
    return error_response(request.id, Code::internal_error, error.what());
  }
}

void Server::send(const Json& message) {
  const std::string line = json_text(message, -1) + '\n';
  const std::lock_guard lock(writing_);
  write_(line);
}

}  // namespace kevo::mcp
