// What runs of the real programs pay a provider on loopback, and what they say of it.
#include <fmt/format.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <csignal>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/scripted_http.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

/// Bills $5 and $25 a million tokens, and cuts a reply off at its cap, as hosted models do.
struct PaidHome : Home {
  std::atomic<int> code_tokens = 40'000;
  std::atomic<bool> refuses = false;
  std::atomic<bool> stalls = false;
  std::chrono::milliseconds time_to_write{0};
  std::atomic<int> code_calls = 0;
  std::atomic<double> billed_usd = 0;
  std::atomic<double> cut_off_usd = 0;
  ScriptedHttp provider{[this](const HttpRequest& request) { return respond(request); }};

  PaidHome() { configure_with(""); }

  void configure_with(const std::string& budget) const {
    configure(fmt::format(R"(budget = {{ {} }}
[[models]]
name = "paid"
api = "openai"
url = "{}"
usd_per_mtok = {{ input = 5, output = 25 }}
)",
                          budget, provider.url()));
  }

  HttpResponse respond(const HttpRequest& request) {
    const std::string prompt = prompt_in(request);
    const bool wants_code = !contains(prompt, "numbered list");
    const int needed = wants_code ? code_tokens.load() : 4000;
    const int cap = Json::parse(request.body).at("max_tokens");
    const char* reason = wants_code && refuses ? "content_filter"
                         : needed > cap        ? "length"
                                               : "stop";
    const Completion usage{reason, static_cast<int>(prompt.size() / 4), std::min(needed, cap)};
    const double usd = (5.0 * usage.input_tokens + 25.0 * usage.output_tokens) / 1e6;
    billed_usd += usd;
    if (needed > cap) cut_off_usd += usd;
    if (!wants_code) {
      return openai_completion("1. Stream the stores\n2. Prefetch ahead\n3. Peel the tail\n",
                               usage);
    }
    const std::string source = fmt::format("// {}\n{}", ++code_calls, twice_kernel(right_body));
    if (stalls) return {.status = 0, .end = HttpEnd::stall};
    HttpResponse response = openai_completion(fenced(source), usage);
    response.chunks.front().delay = time_to_write;
    return response;
  }

  std::unique_ptr<Process> start_until_a_call(Words arguments) const {
    auto process = start("kevo", std::move(arguments));
    wait_until("code is asked for", [&] { return code_calls > 0; });
    return process;
  }

  std::string report() const { return kevo({"report", "-o", "-"}).out; }
};

TEST_CASE_METHOD(PaidHome, "five dollars go to whole replies, and stay spent after a restore") {
  const std::string backup = scratch.path() / "backup";
  configure_with("usd = 5, stop_at_floor = false");
  json({"backup", backup});
  const Json end = json({"run", problem, "--until-idle"});
  CHECK(cut_off_usd.load() == 0);
  CHECK(end.at("problems").at(0).at("funnel").at("verified_first_try") == 4);
  CHECK(end.at("spent_usd").get<double>() == Approx(billed_usd.load()));
  CHECK(billed_usd.load() <= 5);
  CHECK_THAT(report(), Contains(fmt::format("${:.2f} spent in all", billed_usd.load())));

  json({"restore", backup});
  CHECK(json({"status"}).at("spent_usd") == end.at("spent_usd"));
}

TEST_CASE_METHOD(PaidHome, "a run that is ending waits for its calls, and judges their kernels") {
  time_to_write = 2s;
  const auto run = start_until_a_call({"run", problem, "--budget", "100", "--json"});
  run->signal(SIGINT);
  const Outcome outcome = run->wait();
  const Json end = Json::parse(outcome.out);
  CHECK_THAT(outcome.err, Contains("model call") && Contains("Ctrl-C again"));
  CHECK(end.at("problems").at(0).at("funnel").at("verified_first_try") == code_calls.load());
  CHECK(end.at("problems").at(0).at("best").at("model") == "paid");
  CHECK(json({"status"}).at("spent_usd").get<double>() == Approx(billed_usd.load()));
}

TEST_CASE_METHOD(PaidHome, "a second Ctrl-C leaves, and the report counts the call that was lost") {
  stalls = true;
  const auto run = start_until_a_call({"run", problem, "--budget", "100"});
  run->signal(SIGINT);
  wait_until("it says that it waits", [&] { return contains(run->err(), "in flight"); });
  run->signal(SIGINT);
  CHECK(run->wait().status == 128 + SIGINT);
  const double spent = json({"status"}).at("spent_usd");
  CHECK(spent > billed_usd.load());
  CHECK_THAT(report(), Contains(fmt::format("${:.2f} spent in all", spent)) &&
                           Contains("calls that ended with no reply"));
}

TEST_CASE_METHOD(PaidHome, "a reload lets the calls in flight end") {
  time_to_write = 2s;
  configure_with("usd = 100");
  const auto service = start_service();
  start_until_a_call({"add", problem})->wait();
  configure_with("usd = 0");
  service->signal(SIGHUP);
  wait_until("the new budget applies", [&] { return json({"status"}).at("budget_usd") == 0; });
  CHECK(json({"status"}).at("spent_usd").get<double>() == Approx(billed_usd.load()));
}

TEST_CASE_METHOD(PaidHome, "run, status and the report say why spending stopped") {
  refuses = true;
  const std::string budget = GENERATE("5", "100");
  const auto why = Contains("bought no kernel that compiles (the last: refused");
  CHECK_THAT(kevo({"run", problem, "--until-idle", "--budget", budget}).out, why);
  CHECK(billed_usd.load() < 5);
  CHECK_THAT(json({"status"}).at("trouble").dump(), why);
  CHECK_THAT(report(), why);

  json({"resume"});
  CHECK(json({"status"}).at("trouble").empty());
}

}  // namespace
}  // namespace kevo::test
