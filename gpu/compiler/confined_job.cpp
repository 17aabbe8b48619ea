#include "gpu/compiler/confined_job.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "gpu/sandbox/confinement.hpp"
#include "gpu/sandbox/fault.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

constexpr int setup_failed = 120;
constexpr const char* log_name = "compiler.log";
constexpr ResourceLimits compiler_limits{.memory_bytes = std::uint64_t{8} << 30U,
                                         .file_bytes = 256U << 20U};

/// A sanitizer has reserved terabytes, so memory can be limited only on the way to another program.
#ifdef KEVO_SHADOW_MEMORY
constexpr bool has_shadow_memory = true;
#else
constexpr bool has_shadow_memory = false;
#endif

void enter(const Job& job, bool confined) {
  const int log = open((job.folder / log_name).c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (log < 0 || chdir(job.folder.c_str()) != 0) throw_system_error("cannot enter the folder");
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  setpriority(PRIO_PROCESS, 0, 10);  // timed kernels come first
  limit_resources({.memory_bytes = has_shadow_memory ? RLIM_INFINITY : compiler_limits.memory_bytes,
                   .file_bytes = compiler_limits.file_bytes});
  if (!job.trusted) {
    clearenv();
    setenv("PATH", "/usr/bin:/bin", 1);
  }
  setenv("TMPDIR", job.folder.c_str(), 1);
  if (!confined) return;
  std::vector<std::filesystem::path> readable = system_libraries();
  readable.insert(readable.end(), {"/bin", "/usr/bin", "/usr/libexec", "/usr/include",
                                   "/usr/local/include", "/proc/cpuinfo"});
  readable.insert(readable.end(), job.toolchain.begin(), job.toolchain.end());
  restrict_files(readable, {job.folder, "/dev/null"});
  deny_network_and_other_processes();
}

[[noreturn]] void be_child(const Job& job, bool confined, const std::function<bool()>& work) {
  int status = setup_failed;
  try {
    enter(job, confined);
    status = work() ? 0 : 1;
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "%s", error.what());
  }
  _exit(status);
}

}  // namespace

void run_confined(const Job& job, const std::function<bool()>& work) {
  const bool confined = !job.trusted && should_confine(job.limits.allow_unconfined);
  const pid_t id = fork();
  if (id == 0) be_child(job, confined, work);
  const std::optional<int> status =
      Process(id).wait_until(seconds_from_now(job.limits.compile_seconds));
  if (!status) {
    throw Fault(Verdict::timeout,
                fmt::format("it did not compile in {:g} s", job.limits.compile_seconds));
  }
  if (*status == 0) return;
  const std::string log = read_file(job.folder / log_name);
  if (!WIFEXITED(*status)) {
    throw Fault(Verdict::compile_error,
                fmt::format("the compiler ended with {}\n{}", describe_status(*status), log));
  }
  if (WEXITSTATUS(*status) == setup_failed) throw Error("cannot run the compiler: " + log);
  throw Fault(Verdict::compile_error, log);
}

std::string run_program(const Job& job, const std::vector<std::string>& command) {
  run_confined(job, [&]() -> bool {
    const auto arguments = c_strings(command);
    if constexpr (has_shadow_memory) limit_resources(compiler_limits);
    execvp(arguments.front(), arguments.data());
    throw_system_error(command.front());
  });
  return read_file(job.folder / log_name);
}

}  // namespace kevo::gpu
