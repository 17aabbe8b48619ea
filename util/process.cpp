#include "util/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::gpu {

Deadline seconds_from_now(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

double ms_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

int poll_timeout(Deadline deadline) {
  return static_cast<int>(std::clamp(1 - ms_since(deadline), 0.0, 1e9));
}

void throw_system_error(std::string_view what) {
  throw Error(fmt::format("{}: {}", what, std::strerror(errno)));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error("cannot make a socket pair");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor memory_file(std::string_view content) {
  Descriptor file(memfd_create("kevo", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (file.get() < 0) throw_system_error("cannot make a memory file");
  write_all(file.get(), content);
  return file;
}

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_system_error("cannot write");
    if (written > 0) bytes.remove_prefix(written);
  }
}

bool read_some(int descriptor, std::string& received) {
  std::array<char, 65536> chunk;
  const ssize_t count = read(descriptor, chunk.data(), chunk.size());
  if (count > 0) received.append(chunk.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* variable = std::getenv("PATH");
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string_view folder :
       split(is_path ? "" : (variable != nullptr ? variable : "/usr/bin:/bin"), ':')) {
    std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> current_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

Process::Process(const Command& command) : own_group_(command.own_group) {
  // Copies above the target numbers, so that placing one never overwrites another.
  const int count = static_cast<int>(command.descriptors.size());
  std::vector<Descriptor> copies;
  for (const int descriptor : command.descriptors) {
    copies.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, count));
    if (copies.back().get() < 0) throw_system_error("cannot copy a descriptor");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < count; ++i) posix_spawn_file_actions_adddup2(&actions, copies[i].get(), i);
  posix_spawn_file_actions_addclosefrom_np(&actions, count);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  const int group_flag = own_group_ ? POSIX_SPAWN_SETPGROUP : 0;
  posix_spawnattr_setflags(
      &attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group_flag));

  const int error =
      posix_spawnp(&id_, command.arguments.front().c_str(), &actions, &attributes,
                   c_strings(command.arguments).data(), c_strings(command.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw_system_error("cannot start " + command.arguments.front());
}

Process::Process(pid_t child) : id_(child) {
  if (child < 0) throw_system_error("cannot fork");
}

Process::~Process() {
  kill(own_group_ ? -id_ : id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<int> Process::wait_until(Deadline deadline) const {
  // WNOWAIT leaves it unreaped, so that its id cannot pass to another process before we kill it.
  while (true) {
    siginfo_t info{};
    waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid != 0) {
      return info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : info.si_status;
    }
    if (Clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::string describe_status(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exit status {}", WEXITSTATUS(wait_status));
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return name != nullptr ? fmt::format("signal SIG{}", name)
                         : fmt::format("signal {}", WTERMSIG(wait_status));
}

}  // namespace kevo::gpu
