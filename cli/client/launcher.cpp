#include "cli/client/launcher.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "daemon/protocol/descriptor.hpp"
#include "daemon/protocol/message.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

/// In its own session, so that Ctrl-C reaches only the client, and holding none of our files.
pid_t spawn(std::string program, const control::Descriptor& errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string option = "--on-demand";
  const std::array<char*, 3> arguments{program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int failure =
      posix_spawn(&child, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw Error(fmt::format("cannot start {}: {}. It belongs in the same folder as kevo", program,
                            std::strerror(failure)));
  }
  return child;
}

std::string read_to_end(const control::Descriptor& pipe) {
  std::string text;
  std::array<char, 4096> block{};
  for (;;) {
    const ssize_t count = read(pipe.get(), block.data(), block.size());
    if (count > 0) {
      text.append(block.data(), static_cast<std::size_t>(count));
    } else if (count == 0 || errno != EINTR) {
      return text;
    }
  }
}

}  // namespace

void launch_daemon(const Folders& folders) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error(fmt::format("cannot start kevod: {}", std::strerror(errno)));
  }
  const control::Descriptor reader(ends[0]);
  const pid_t child = spawn(folders.programs / "kevod", control::Descriptor(ends[1]));

  const std::string said(trim(read_to_end(reader)));
  if (said.ends_with(control::ready_word)) return;
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFEXITED(status) && WEXITSTATUS(status) == control::archive_taken_status) return;

  constexpr std::string_view signature = "kevod: ";
  const std::size_t at = said.find(signature);
  throw Error(at != std::string::npos ? said.substr(at + signature.size())
                                      : "kevod ended as it started. " + said);
}

}  // namespace kevo::cli
