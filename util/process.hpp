// Descriptors and child processes that clean up after themselves. Failures throw Error.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kevo::gpu {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

Deadline seconds_from_now(double seconds);
double ms_since(Clock::time_point start);
/// Milliseconds left, for poll; never negative.
int poll_timeout(Deadline deadline);

/// Throws Error with `what` and errno's text.
[[noreturn]] void throw_system_error(std::string_view what);

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  /// A name by which this process can open the file again.
  std::string path() const { return "/proc/self/fd/" + std::to_string(number_); }

 private:
  int number_ = -1;
};

std::pair<Descriptor, Descriptor> socket_pair();

/// An anonymous file.
Descriptor memory_file(std::string_view content);

void write_all(int descriptor, std::string_view bytes);

/// Appends what one read gives. False at the end of the stream.
bool read_some(int descriptor, std::string& received);

/// The program's path, from PATH unless the name has a slash.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Null-terminated, for exec.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// This process's environment.
std::vector<std::string> current_environment();

struct Command {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::vector<int> descriptors;  ///< The child's 0, 1, 2 and so on; it inherits no others.
  bool own_group = false;        ///< Then killing it kills its descendants too.
};

/// Killed and reaped, at the latest, when this ends.
class Process {
 public:
  explicit Process(const Command& command);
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

}  // namespace kevo::gpu
