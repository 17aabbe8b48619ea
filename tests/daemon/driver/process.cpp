#include "tests/daemon/driver/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "util/error.hpp"

namespace kevo::test {

using namespace std::chrono_literals;

Process::Process(Words command) {
  command.insert(command.begin(), "env");
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (output_.path() / "out").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (output_.path() / "err").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  const int failure = posix_spawnp(&pid_, "env", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("cannot start " + command[1]);
}

Process::~Process() {
  if (!running()) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::running() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

void Process::signal(int number) {
  if (running()) kill(pid_, number);
}

std::string Process::err() const {
  return read_file(output_.path() / "err");
}

Outcome Process::wait() {
  try {
    wait_until("a process ends", [this] { return !running(); });
  } catch (const Error& error) {
    throw Error(error.what() + ("; it said: " + err()));
  }
  return {.status = *status_, .out = read_file(output_.path() / "out"), .err = err()};
}

void wait_until(const std::string& what, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 5min;
  for (auto pause = 2ms; !condition(); pause = std::min(2 * pause, 100ms)) {
    if (std::chrono::steady_clock::now() > deadline) throw Error("waited in vain until " + what);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace kevo::test
