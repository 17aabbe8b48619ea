#include "util/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "util/text.hpp"

namespace kevo {
namespace {

void close_in_child(posix_spawn_file_actions_t& actions, int first) {
  // Since glibc 2.34. It also closes what another thread opens meanwhile.
  static const auto close_from = reinterpret_cast<int (*)(posix_spawn_file_actions_t*, int)>(
      dlsym(RTLD_DEFAULT, "posix_spawn_file_actions_addclosefrom_np"));
  if (close_from != nullptr) {
    close_from(&actions, first);
    return;
  }
  for (const int number : open_descriptors(first))
    posix_spawn_file_actions_addclose(&actions, number);
}

/// glibc names signals only since 2.32.
constexpr auto signal_names = std::to_array<std::pair<int, const char*>>({{SIGHUP, "HUP"},
                                                                          {SIGINT, "INT"},
                                                                          {SIGQUIT, "QUIT"},
                                                                          {SIGILL, "ILL"},
                                                                          {SIGTRAP, "TRAP"},
                                                                          {SIGABRT, "ABRT"},
                                                                          {SIGBUS, "BUS"},
                                                                          {SIGFPE, "FPE"},
                                                                          {SIGKILL, "KILL"},
                                                                          {SIGSEGV, "SEGV"},
                                                                          {SIGPIPE, "PIPE"},
                                                                          {SIGALRM, "ALRM"},
                                                                          {SIGTERM, "TERM"},
                                                                          {SIGXCPU, "XCPU"},
                                                                          {SIGXFSZ, "XFSZ"},
                                                                          {SIGSYS, "SYS"}});

}  // namespace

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

std::int64_t heap_bytes_in_use() {
#if __GLIBC_PREREQ(2, 33)
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
#else
  const struct mallinfo heap = mallinfo();  // right up to 4 GiB
  return std::int64_t{static_cast<unsigned>(heap.uordblks)} + static_cast<unsigned>(heap.hblkhd);
#endif
}

pid_t spawn(const SpawnOptions& options) {
  // Copies above the target numbers, so that placing one never overwrites another.
  const int count = static_cast<int>(options.descriptors.size());
  std::vector<Descriptor> copies;
  for (const int descriptor : options.descriptors) {
    copies.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, count));
    if (!copies.back()) throw_system_error("cannot copy a descriptor");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < count; ++i) posix_spawn_file_actions_adddup2(&actions, copies[i].get(), i);
  close_in_child(actions, count);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, options.join_group);
  int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  if (options.own_group || options.join_group != 0) flags |= POSIX_SPAWN_SETPGROUP;
  if (options.own_session) flags |= POSIX_SPAWN_SETSID;
  posix_spawnattr_setflags(&attributes, static_cast<short>(flags));

  pid_t child = 0;
  const int error =
      posix_spawnp(&child, options.arguments.at(0).c_str(), &actions, &attributes,
                   c_strings(options.arguments).data(), c_strings(options.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw_system_error("cannot run " + options.arguments.front());
  return child;
}

int reap(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

Process::Process(const SpawnOptions& options)
    : id_(spawn(options)), own_group_(options.own_group) {}

Process::Process(pid_t child) : id_(child) {
  if (child < 0) throw_system_error("cannot fork");
}

Process::~Process() {
  kill(own_group_ ? -id_ : id_, SIGKILL);
  reap(id_);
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
  for (const auto& [number, name] : signal_names) {
    if (number == WTERMSIG(wait_status)) return fmt::format("signal SIG{}", name);
  }
  return fmt::format("signal {}", WTERMSIG(wait_status));
}

}  // namespace kevo
