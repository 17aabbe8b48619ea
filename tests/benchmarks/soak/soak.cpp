#include "tests/benchmarks/soak/soak.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "daemon/judging/devices/process_tree.hpp"
#include "daemon/protocol/folders.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/socket.hpp"
#include "evo/types/json.hpp"
#include "tests/benchmarks/soak/workload.hpp"
#include "util/files.hpp"
#include "util/json_codec.hpp"
#include "util/process.hpp"

namespace kevo::bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr double timeout_seconds = 300;

int cores() {
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 2U));
}

std::string settings_for(const SoakPlan& plan, const std::string& url) {
  const int workers = plan.workers == 0 && plan.target == Target::cpu ? cores() / 2 : plan.workers;
  return fmt::format(R"(service = {{ keep_awake = false }}
judge = {{ run_seconds = 1, compilers = {0} }}
workers = [{{ target = "{1}"{2} }}]
search = {{ ideas = 4, branches = 8 }}
models = [{{ name = "thinker", api = "openai", url = "{3}", roles = ["ideas"] }},
          {{ name = "coder", api = "openai", url = "{3}", roles = ["code", "repair"] }}]
)",
                     cores(), name_of(plan.target),
                     workers > 0 ? fmt::format(", count = {}", workers) : "", url);
}

/// A kevod on a new archive. It is on demand, and so ends with this connection whatever happens.
class Service {
 public:
  explicit Service(const std::string& settings) {
    write_file(home_.path() / "kevo.toml", settings);
    setenv("KEVO_HOME", home_.path().c_str(), 1);
    const Descriptor log(open(log_path().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    process_.emplace(SpawnOptions{.arguments = {programs_folder() / "kevod", "--on-demand"},
                                  .environment = current_environment(),
                                  .descriptors = {log.get(), log.get(), log.get()}});
    Descriptor socket;
    while (!(socket = control::connect_to(home_.path() / "kevod.sock"))) {
      if (process_->wait_until(seconds_from_now(0.02))) fail("kevod did not start");
    }
    channel_.emplace(std::move(socket));
  }

  pid_t id() const { return process_->id(); }

  /// Does not wait for the answer.
  void send(const Json& request) { channel_->send(control::encode(request)); }

  Json call(Json request) {
    request["tag"] = "awaited";
    send(request);
    const Deadline deadline = seconds_from_now(timeout_seconds);
    while (!channel_->closed() && Clock::now() < deadline) {
      const auto line = channel_->receive(1s);
      Json answer = line ? control::decode(*line) : Json::object();
      if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
      if (answer["tag"] == "awaited") return answer["result"];
    }
    fail("kevod gave no answer");
  }

  void stop() {
    kill(id(), SIGTERM);
    if (process_->wait_until(seconds_from_now(60)) != 0) fail("kevod did not stop in order");
    process_.reset();
  }

  [[noreturn]] void fail(const std::string& what) const {
    const std::string log = read_file(log_path());
    throw Error(what + ". Its log ends:\n" + log.substr(log.size() - std::min(log.size(), 2000UL)));
  }

 private:
  fs::path log_path() const { return home_.path() / "kevod.log"; }

  ScratchFolder home_;
  std::optional<Process> process_;
  std::optional<control::Channel> channel_;
};

/// Reaps the orphans that have ended, as init would.
void reap_adopted(pid_t but) {
  for (const pid_t process : workers_of(getpid(), "")) {
    if (process != but) waitpid(process, nullptr, WNOHANG);
  }
}

int orphans_left() {
  const Deadline deadline = seconds_from_now(10);
  for (;; std::this_thread::sleep_for(20ms)) {
    reap_adopted(0);
    const auto count = static_cast<int>(process_tree(getpid()).size()) - 1;
    if (count == 0 || Clock::now() > deadline) return count;
  }
}

class Soak {
 public:
  explicit Soak(const SoakPlan& plan)
      : plan_(plan), workload_(plan.target), service_(settings_for(plan, workload_.model_url())) {}

  SoakResult run() {
    service_.call(
        {{"command", "add"}, {"problems", {{{"folder", "soak"}, {"files", workload_.problem()}}}}});
    service_.send({{"command", "run"}, {"problems", {"soak"}}});
    result_.workers = static_cast<int>(service_.call({{"command", "status"}}).at("workers").size());
    result_.gauges = gauges_for(service_.id(), plan_.target, result_.workers + cores());
    const auto start = Clock::now();
    while (!done()) step();
    result_.seconds = ms_since(start) / 1000;
    result_.calls = workload_.calls();
    result_.failed_calls = workload_.failed_calls();
    service_.stop();
    result_.orphans = orphans_left();
    return std::move(result_);
  }

 private:
  /// Even the shortest soak has a hang in it.
  bool done() const {
    return judged_ >= plan_.evaluations && result_.verdicts.contains("timeout") &&
           result_.evaluations.size() >= 3;
  }

  void step() {
    std::this_thread::sleep_for(50ms);
    const Json status = service_.call({{"command", "status"}});
    // The model alone cannot keep the judge busy through its outages.
    const int queued = status.at("problems").at(0).at("queued_kernels");
    for (int i = queued; i < 2 * (result_.workers + cores()); ++i) {
      service_.call(
          {{"command", "submit"}, {"problem", "soak"}, {"source", workload_.next_kernel()}});
    }
    status.at("verdicts").get_to(result_.verdicts);
    int judged = 0;
    for (const auto& [verdict, count] : result_.verdicts) judged += count;
    if (std::exchange(judged_, judged) != judged) stalled_at_ = seconds_from_now(timeout_seconds);
    if (Clock::now() > stalled_at_) service_.fail("the search has stalled");
    if (judged_ >= 10 + 500 * result_.workers_killed) kill_a_worker();
    const int last_read = result_.evaluations.empty() ? 0 : result_.evaluations.back();
    if (judged_ > last_read + plan_.evaluations / 300) read_gauges();
  }

  void kill_a_worker() {
    const auto workers = workers_of(service_.id(), "kevo-worker");
    if (!workers.empty()) kill(workers[result_.workers_killed++ % workers.size()], SIGKILL);
  }

  void read_gauges() {
    reap_adopted(service_.id());
    result_.evaluations.push_back(judged_);
    for (Gauge& gauge : result_.gauges) gauge.series.push_back(gauge.read());
  }

  SoakPlan plan_;
  Workload workload_;
  Service service_;
  SoakResult result_;
  int judged_ = 0;
  Deadline stalled_at_ = seconds_from_now(timeout_seconds);
};

}  // namespace

SoakResult soak(const SoakPlan& plan) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return Soak(plan).run();
}

}  // namespace kevo::bench
