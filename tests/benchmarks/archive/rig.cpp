#include "tests/benchmarks/archive/rig.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "daemon/bench/bench_program.hpp"
#include "daemon/protocol/folders.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/socket.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto timeout = 600s;

std::string end_of(const fs::path& log) {
  const std::string text = read_file(log);
  return text.substr(text.size() - std::min<std::size_t>(text.size(), 1500));
}

}  // namespace

Rig::Rig(const fs::path& home)
    : home_(home.empty() ? scratch_.path() / "home" : fs::absolute(home)) {
  // kevod looks for its workers beside its own file, so that one must be a copy.
  const fs::path bin = scratch_.path() / "bin";
  fs::create_directories(bin);
  fs::copy_file(programs_folder() / "kevod", bin / "kevod");
  for (const char* worker : {"kevo-compiler", "kevo-worker-cpu"}) {
    fs::create_symlink(programs_folder() / "kevo-stand-in", bin / worker);
  }
  fs::create_symlink(programs_folder().parent_path() / "share", scratch_.path() / "share");
  fs::create_directories(home_);
  write_file(call_log(), "");
  set_budget(1e6);
}

Rig::~Rig() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Rig::set_budget(double usd) const {
  write_file(home_ / "kevo.toml",
             fmt::format(R"([budget]
usd = {:.6f}
usd_without_gain = 1e9

[judge]
compilers = 4

[[models]]
name = "stand-in"
api = "command"
command = ['{}', 'model', '{}']
max_output_tokens = 4000
usd_per_mtok = {{ input = 1, output = 1 }}
)",
                         usd, (programs_folder() / "kevo-stand-in").string(), call_log().string()));
}

void Rig::use_faulty_disk() {
  environment_ = {"LD_PRELOAD=" + (programs_folder() / "kevo-faulty-disk.so").string(),
                  "ASAN_OPTIONS=verify_asan_link_order=0",
                  "KEVO_FULL_WHILE=" + full_marker().string()};
}

pid_t Rig::spawn(const Words& command, Words environment, const fs::path& log) const {
  environment.push_back("KEVO_HOME=" + home_.string());
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(environment);
  const Descriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output.get(), STDOUT_FILENO);
    dup2(output.get(), STDERR_FILENO);
    execve(arguments[0], arguments.data(), variables.data());
    _exit(127);
  }
  insist(child > 0, "a process can be started");
  return child;
}

void Rig::launch() {
  pid_ = spawn({scratch_.path() / "bin/kevod"}, environment_, scratch_.path() / "kevod.log");
}

void Rig::connect() {
  wait_until("kevod listens", [&] {
    siginfo_t ended{};
    waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid != 0) throw KevodGone("kevod ended: " + end_of(scratch_.path() / "kevod.log"));
    Descriptor socket = control::connect_to(home_ / "kevod.sock");
    if (socket) channel_.emplace(std::move(socket));
    return channel_.has_value();
  });
  ask("ping", {});
  insist(environment_.empty() || contains(read_file(scratch_.path() / "kevod.log"), "faulty disk"),
         "kevod runs on the faulty disk, which needs RocksDB as a shared library");
}

void Rig::start() {
  launch();
  connect();
}

Json Rig::ask(const std::string& command, Json request) {
  request["command"] = command;
  channel_->send(control::encode(std::move(request)));
  for (const auto start = Clock::now(); !channel_->closed();) {
    insist(Clock::now() - start < timeout, "kevod answers " + command);
    const auto line = channel_->receive(1s);
    const Json message = line ? control::decode(*line) : Json::object();
    if (message.contains("error")) throw Error(message["error"].get<std::string>());
    if (message.contains("result")) return message["result"];
  }
  throw KevodGone("kevod ended: " + end_of(scratch_.path() / "kevod.log"));
}

void Rig::end(int signal) {
  kill(pid_, signal);
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  channel_.reset();
  const bool as_told =
      signal == SIGKILL ? WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL : status == 0;
  insist(as_told, "kevod ends only when it is told to: " + end_of(scratch_.path() / "kevod.log"));
}

void Rig::kevo(Words arguments) const {
  const std::string command = arguments[0];
  arguments.insert(arguments.begin(), programs_folder() / "kevo");
  int status = 0;
  waitpid(spawn(arguments, {}, scratch_.path() / "kevo.log"), &status, 0);
  if (status != 0)
    throw Error("kevo " + command + " failed: " + end_of(scratch_.path() / "kevo.log"));
}

std::int64_t Rig::verdicts() {
  const Json counts = ask("status", {})["verdicts"];
  std::int64_t total = 0;
  for (const Json& count : counts) total += count.get<std::int64_t>();
  return total;
}

Json Rig::verify() {
  Json found = ask("verify", {});
  insist(found["ok"], "verify is clean: " + to_text(found["faults"]));
  return found;
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void insist(bool holds, const std::string& claim) {
  if (!holds) throw Error("it is not so that " + claim);
}

void wait_until(const std::string& claim, const std::function<bool()>& holds) {
  for (const auto start = Clock::now(); !holds();) {
    insist(Clock::now() - start < 180s, claim);
    std::this_thread::sleep_for(
        std::clamp<Clock::duration>((Clock::now() - start) / 20, 2ms, 200ms));
  }
}

int count_given(const Given& given, const std::string& name, int otherwise) {
  int count = otherwise;
  if (given.contains(name) && !read_count(given.at(name), count)) {
    throw std::invalid_argument("--" + name + " takes a whole number above 0");
  }
  return count;
}

int run_with_options(int argc, char** argv, std::string_view usage, void (*run)(const Given&)) try {
  Given given;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--help" || word == "-h") {
      fmt::print("{}", usage);
      return 0;
    }
    const bool takes_value = contains(usage, '[' + word + ' ') && i + 1 < argc;
    if (!word.starts_with("--") || (!takes_value && !contains(usage, '[' + word + ']'))) {
      throw std::invalid_argument("cannot use '" + word + "' like that");
    }
    given[word.substr(2)] = takes_value ? argv[++i] : "";
  }
  std::signal(SIGPIPE, SIG_IGN);
  run(given);
  return 0;
} catch (const std::invalid_argument& error) {
  fmt::print(stderr, "kevo: {}\n{}", error.what(), usage);
  return 2;
} catch (const std::exception& error) {
  fmt::print(stderr, "kevo: {}\n", error.what());
  return 1;
}

}  // namespace kevo::bench
