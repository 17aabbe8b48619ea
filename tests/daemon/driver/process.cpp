#include "tests/daemon/driver/process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::test {

using namespace std::chrono_literals;

Process::Process(Words command) {
  command.insert(command.begin(), "env");
  const auto created = [&](const char* name) {
    return Descriptor(open((output_.path() / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  };
  pid_ = spawn({.arguments = std::move(command),
                .environment = current_environment(),
                .descriptors = {dev_null().get(), created("out").get(), created("err").get()}});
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
