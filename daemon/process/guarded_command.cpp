#include "daemon/process/guarded_command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t max_output_bytes = std::size_t{16} << 20U;

/// What a program writes to one of its streams.
class Capture {
 public:
  Capture() {
    if (fcntl(pipe_.reading.get(), F_SETFL, O_NONBLOCK) < 0)
      throw_system_error("cannot set up a pipe");
  }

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

/// A process group that cannot outlive this process. PR_SET_PDEATHSIG would reach only a child,
/// not its children, so the leader is a guard that kills the group when its input closes.
class ProcessGroup {
 public:
  ProcessGroup() {
    const Descriptor nowhere = dev_null();
    guard_.emplace(SpawnOptions{
        .arguments = {"/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"},
        .descriptors = {lifeline_.reading.get(), nowhere.get(), nowhere.get()},
        .own_group = true});
  }

  pid_t id() const { return guard_->id(); }

 private:
  Pipe lifeline_ = make_pipe();
  std::optional<Process> guard_;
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
  const Descriptor file = memory_file(input);
  lseek(file.get(), 0, SEEK_SET);
  state_->pid = spawn({.arguments = arguments,
                       .environment = environment,
                       .descriptors = {file.get(), state_->out.inlet(), state_->err.inlet()},
                       .join_group = state_->group.id()});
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
