#pragma once

#include <string>
#include <vector>

#include "gpu/protocol/messages.hpp"
#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::gpu {

/// The worker was silent for longer than allowed.
class WorkerSilent : public Error {
 public:
  using Error::Error;
};

/// A running worker. One thread calls it at a time; any thread may hang up.
class WorkerClient {
 public:
  /// The worker gets only the environment that toolchains and drivers need, and so no keys; and
  /// `more_environment`, whose NAME=VALUE entries replace those of the same name.
  explicit WorkerClient(const std::vector<std::string>& command,
                        const std::vector<std::string>& more_environment = {});
  ~WorkerClient();
  WorkerClient(const WorkerClient&) = delete;
  WorkerClient& operator=(const WorkerClient&) = delete;

  /// Throws Error, with the worker's last words, if it dies or says nothing for `timeout_seconds`;
  /// it is then of no more use.
  Response call(const Request& request, double timeout_seconds);

  /// Makes the worker end itself and its children, and a call in progress fail.
  void hang_up();

  pid_t id() const { return process_.id(); }
  std::optional<int> wait_for_exit(Deadline deadline) const;

 private:
  WorkerClient(const std::vector<std::string>& command,
               const std::vector<std::string>& more_environment,
               std::pair<Descriptor, Descriptor> channel, std::pair<Descriptor, Descriptor> log);

  void exchange(std::string_view& unsent, Deadline deadline);
  void read_log();
  [[noreturn]] void throw_death();

  std::string name_;
  Descriptor channel_;
  Descriptor log_;
  Process process_;
  std::string received_;
  std::string last_words_;
};

}  // namespace kevo::gpu
