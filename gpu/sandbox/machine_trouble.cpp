#include "gpu/sandbox/machine_trouble.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <ctime>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/process.hpp"

namespace kevo::gpu {

void throw_if_killed_from_outside(int wait_status, std::string_view what) {
  const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
  for (const int outside : {SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT}) {
    if (signal != outside) continue;
    throw Error(fmt::format("{} was ended from outside by {}, perhaps for lack of memory", what,
                            describe_status(wait_status)));
  }
}

double cpu_seconds(pid_t process) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

bool is_asleep(pid_t process) {
  const std::string status = read_file(fmt::format("/proc/{}/stat", process));
  return status.substr(status.rfind(')')).starts_with(") S");
}

}  // namespace kevo::gpu
