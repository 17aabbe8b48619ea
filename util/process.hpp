// Child processes. Failures throw Error.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "util/clock.hpp"
#include "util/descriptor.hpp"

namespace kevo {

/// The program's path, from PATH unless the name has a slash.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Null-terminated, for exec.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// This process's environment.
std::vector<std::string> current_environment();

/// What malloc has handed out in this process.
std::int64_t heap_bytes_in_use();

struct SpawnOptions {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::vector<int> descriptors;  ///< The child's 0, 1, 2 and so on; it inherits no others.
  bool own_group = false;        ///< It leads a new process group, which `Process` kills whole.
  pid_t join_group = 0;
  bool own_session = false;  ///< Then Ctrl-C does not reach it.
};

/// Starts a child with no signal blocked or ignored. The caller must reap it.
pid_t spawn(const SpawnOptions& options);

/// Waits until the child ends, and returns its wait status.
int reap(pid_t child);

/// Killed and reaped, at the latest, when this ends.
class Process {
 public:
  explicit Process(const SpawnOptions& options);
  /// Takes charge of a forked child.
  explicit Process(pid_t child);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }

  /// Its wait status, or nothing if it still runs at the deadline.
  std::optional<int> wait_until(Deadline deadline) const;

 private:
  pid_t id_ = -1;
  bool own_group_ = false;
};

/// "exit status 1", "signal SIGSEGV"
std::string describe_status(int wait_status);

}  // namespace kevo
