#include "daemon/models/transport/command.hpp"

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

#include "evo/vocabulary/error.hpp"
#include "evo/vocabulary/text.hpp"

namespace kevo::models {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t max_output_bytes = std::size_t{16} << 20U;

int checked(int result) {
  if (result < 0) throw Error(fmt::format("cannot start a command: {}", std::strerror(errno)));
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(checked(number)) {}
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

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
    const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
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

std::string describe_exit(int status) {
  if (WIFSIGNALED(status)) return fmt::format("died of signal {}", WTERMSIG(status));
  return status == 0 ? "wrote nothing" : fmt::format("exited with {}", WEXITSTATUS(status));
}

class Command : public Attempt {
 public:
  Command(const Strings& arguments, const Strings& environment, std::string_view prompt)
      : prompt_bytes_(std::ssize(prompt)) {
    // A file, not a pipe: a program that never reads it can neither block nor signal us.
    const Descriptor input(memfd_create("prompt", MFD_CLOEXEC));
    if (pwrite(input.get(), prompt.data(), prompt.size(), 0) != prompt_bytes_) checked(-1);
    pid_ = spawn(arguments, environment, {input.get(), out_.inlet(), err_.inlet()}, group_.id());
  }

  ~Command() override {
    if (status_) return;
    kill(pid_, SIGKILL);  // It may have left the group.
    reap(pid_);
  }

  bool poll() override {
    int status = 0;
    if (!status_ && waitpid(pid_, &status, WNOHANG) != 0) status_ = status;
    out_.drain();
    err_.drain();
    return status_ || out_.is_full() || err_.is_full();
  }

  Outcome finish(std::string_view interruption) override {
    if (out_.is_full() || err_.is_full()) {
      return {.result = Result::rejected, .detail = "the command wrote more than 16 MiB"};
    }
    if (!status_) return {.result = Result::transient, .detail = std::string(interruption)};
    if (*status_ != 0 || trim(out_.text()).empty()) {
      const std::string_view said = trim(trim(err_.text()).empty() ? out_.text() : err_.text());
      return {.result = Result::transient,
              .detail = fmt::format("the command {}{}{}", describe_exit(*status_),
                                    said.empty() ? "" : ": ", said.substr(said.rfind('\n') + 1))};
    }
    // A program states no usage. No token is shorter than a byte.
    return {.result = Result::complete,
            .text = out_.text(),
            .usage = Usage{.input = prompt_bytes_, .output = std::ssize(out_.text())}};
  }

 private:
  std::int64_t prompt_bytes_;
  Capture out_;
  Capture err_;
  ProcessGroup group_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace

std::unique_ptr<Attempt> run_command(const Strings& arguments, const Strings& environment,
                                     std::string_view prompt) {
  return std::make_unique<Command>(arguments, environment, prompt);
}

}  // namespace kevo::models
