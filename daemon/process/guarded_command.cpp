#include "daemon/process/guarded_command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "daemon/protocol/descriptor.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using control::Descriptor;
using Strings = std::vector<std::string>;

constexpr std::size_t max_output_bytes = std::size_t{16} << 20U;

int checked(int result) {
  if (result < 0) throw Error(fmt::format("cannot start a command: {}", std::strerror(errno)));
  return result;
}

struct Pipe {
  Descriptor reading;
  Descriptor writing;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// What a program writes to one of its streams.
class Capture {
 public:
  Capture() { checked(fcntl(pipe_.reading.get(), F_SETFL, O_NONBLOCK)); }

  int inlet() const { return pipe_.writing.get(); }
  const std::string& text() const { return text_; }
  bool is_full() const { return text_.size() > max_output_bytes; }

  void drain() {
    std::array<char, 65536> buffer{};
    while (!is_full()) {
      const ssize_t count = read(pipe_.reading.get(), buffer.data(), buffer.size());
      if (count <= 0) return;
      text_.append(buffer.data(), static_cast<std::size_t>(count));
    }
  }

 private:
  Pipe pipe_ = make_pipe();
  std::string text_;
};

std::vector<char*> pointers_to(const Strings& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// With only `streams` open and no signal blocked or ignored. Group 0 is a new one.
pid_t spawn(const Strings& arguments, const Strings& environment, std::array<int, 3> streams,
            pid_t group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams.at(i), i);
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments.at(0).c_str(), &actions, &attributes,
                                 pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error(fmt::format("cannot run {}: {}", arguments[0], std::strerror(error)));
  return pid;
}

void reap(pid_t pid) {
  while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
  }
}

/// A process group that cannot outlive this process. PR_SET_PDEATHSIG would reach only a child,
/// not its children, so the leader is a guard that kills the group when its input closes.
class ProcessGroup {
 public:
  ProcessGroup() {
    const Descriptor nowhere(checked(open("/dev/null", O_WRONLY | O_CLOEXEC)));
    id_ = spawn({"/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"}, {},
                {lifeline_.reading.get(), nowhere.get(), nowhere.get()}, 0);
  }
  ~ProcessGroup() {
    kill(-id_, SIGKILL);
    reap(id_);
  }

  pid_t id() const { return id_; }

 private:
  Pipe lifeline_ = make_pipe();
  pid_t id_ = 0;
};

}  // namespace

struct GuardedCommand::State {
  Capture out;
  Capture err;
  ProcessGroup group;
  pid_t pid = 0;
  std::optional<int> status;
};

GuardedCommand::GuardedCommand(const Strings& arguments, const Strings& environment,
                               std::string_view input)
    : state_(std::make_unique<State>()) {
  // A file, not a pipe: a program that never reads it can neither block nor signal us.
  const Descriptor file(checked(memfd_create("input", MFD_CLOEXEC)));
  if (pwrite(file.get(), input.data(), input.size(), 0) != std::ssize(input)) checked(-1);
  state_->pid = spawn(arguments, environment,
                      {file.get(), state_->out.inlet(), state_->err.inlet()}, state_->group.id());
}

GuardedCommand::~GuardedCommand() {
  if (state_->status) return;
  kill(state_->pid, SIGKILL);  // It may have left the group.
  reap(state_->pid);
}

bool GuardedCommand::poll() {
  int status = 0;
  if (!state_->status && waitpid(state_->pid, &status, WNOHANG) != 0) state_->status = status;
  state_->out.drain();
  state_->err.drain();
  return state_->status || overflowed();
}

std::optional<int> GuardedCommand::status() const {
  return state_->status;
}

const std::string& GuardedCommand::output() const {
  return state_->out.text();
}

bool GuardedCommand::overflowed() const {
  return state_->out.is_full() || state_->err.is_full();
}

std::string GuardedCommand::ending() const {
  if (overflowed()) return "wrote more than 16 MiB";
  const int status = state_->status.value();
  const std::string& errors = state_->err.text();
  const std::string_view said = trim(trim(errors).empty() ? output() : errors);
  const std::string how = WIFSIGNALED(status) ? fmt::format("died of signal {}", WTERMSIG(status))
                          : status == 0 && trim(output()).empty()
                              ? "wrote nothing"
                              : fmt::format("exited with {}", WEXITSTATUS(status));
  return fmt::format("{}{}{}", how, said.empty() ? "" : ": ", said.substr(said.rfind('\n') + 1));
}

}  // namespace kevo
