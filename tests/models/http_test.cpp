#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include "tests/models/pool_fixture.hpp"
#include "tests/support/scripted_http.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using Script = std::vector<HttpResponse>;

/// A port of loopback that is ours, and refuses connections.
class ClosedPort {
 public:
  ClosedPort() {
    socklen_t size = sizeof address_;
    REQUIRE(bind(socket_, reinterpret_cast<sockaddr*>(&address_), size) == 0);
    REQUIRE(getsockname(socket_, reinterpret_cast<sockaddr*>(&address_), &size) == 0);
  }
  ~ClosedPort() { close(socket_); }

  std::string url() const { return "http://127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

TEST_CASE("a prompt gets its reply and its cost") {
  const ScriptedHttp server(Script{good});
  Pool pool({model_at(server.url())});
  const std::string request(2'000'000, 'x');
  pool.send("m", request);
  const Reply reply = pool.reply();
  CHECK(reply.prompt == "0");
  CHECK(reply.model == "m");
  CHECK(reply.text == "one\ntwo");
  CHECK(reply.ending == Ending::complete);
  CHECK(reply.usd == Approx(completion_usd));
  CHECK(pool.status().tokens == 150);
  CHECK(server.requests().at(0).path == "/v1/chat/completions");
  CHECK((prompt_in(server.requests().at(0)) == "stable\n\n" + request));
  CHECK(eventually([&] { return pool.changes() > 0; }));
  CHECK_THROWS_WITH(pool.send("other"), Contains("no model is named 'other'"));
}

TEST_CASE("calls overlap up to the model's concurrency and are abandoned at the end") {
  const ScriptedHttp server(Script{silence});
  Pool pool({model_at(server.url())});
  for (int i = 0; i < 6; ++i) pool.send();
  REQUIRE(eventually([&] { return server.requests().size() >= 4; }));
  let_it_run();
  CHECK(server.requests().size() == 4);
  CHECK(pool.status().calls == 6);
}

TEST_CASE("a finished answer does not wait for the server to close") {
  HttpResponse lingering = good;
  lingering.end = GENERATE(HttpEnd::stall, HttpEnd::hang_up);
  const ScriptedHttp server(Script{lingering});
  Pool pool({model_at(server.url())});
  pool.send();
  CHECK(pool.reply().ending == Ending::complete);
}

TEST_CASE("a prompt that could not be sent costs nothing and outwaits its deadline") {
  const ClosedPort port;
  Pool pool({model_at(port.url())});
  pool.send();
  REQUIRE(pool.advance_until(25 * hour, [&] { return !pool.status().available; }));
  CHECK(pool.replies() == 0);
  CHECK(pool.spent_usd() == 0);
}

TEST_CASE("a worker would inherit no descriptor of a call in flight") {
  const ScriptedHttp server(Script{silence});
  Pool pool({model_at(server.url())});
  pool.send();
  REQUIRE(eventually([&] { return server.requests().size() == 1; }));
  std::vector<int> inheritable;
  for (int descriptor = 3; descriptor < 1024; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) == 0) inheritable.push_back(descriptor);
  }
  CHECK(inheritable.empty());
}

}  // namespace
}  // namespace kevo::test
