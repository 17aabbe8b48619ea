#include "gpu/compiler/confined_job.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <set>

#include "gpu/protocol/serve.hpp"
#include "gpu/sandbox/confinement.hpp"
#include "gpu/sandbox/fault.hpp"
#include "gpu/sandbox/machine_trouble.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

constexpr int setup_failed = 120;
constexpr const char* dependency_file = "kevo-headers.d";
/// A compiler gets at least this share of a processor, or the machine is too busy to judge.
constexpr double min_cpu_share = 0.05;
constexpr ResourceLimits compiler_limits{.memory_bytes = std::uint64_t{8} << 30U,
                                         .file_bytes = 256U << 20U};

/// A sanitizer has reserved terabytes, so memory can be limited only on the way to another program.
#ifdef KEVO_SHADOW_MEMORY
constexpr bool has_shadow_memory = true;
#else
constexpr bool has_shadow_memory = false;
#endif

/// On these, g++ deletes its output and signals itself. The sandbox forbids that signal, so g++
/// would go on to report success, and the missing file would count against the kernel.
void block_requests_to_end() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

void enter(const Job& job, bool confined, int log) {
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  for (const int number : open_descriptors(STDERR_FILENO + 1)) close(number);
  if (chdir(job.folder.c_str()) != 0) throw_system_error("cannot enter the folder");
  const auto seconds = static_cast<rlim_t>(std::ceil(job.limits.compile_seconds));
  const rlimit cpu_time{seconds, seconds + 10};  // SIGXCPU at the first, SIGKILL at the second
  setrlimit(RLIMIT_CPU, &cpu_time);
  setpriority(PRIO_PROCESS, 0, 10);  // timed kernels come first
  limit_resources({.memory_bytes = has_shadow_memory ? RLIM_INFINITY : compiler_limits.memory_bytes,
                   .file_bytes = compiler_limits.file_bytes});
  if (!job.trusted) {
    clearenv();
    setenv("PATH", job.host.search_path.c_str(), 1);
  }
  setenv("LC_ALL", "C", 1);  // what a compiler says is read, so it must not be translated
  setenv("TMPDIR", job.folder.c_str(), 1);
  setenv("SUNPRO_DEPENDENCIES", dependency_file, 1);  // as -MD, also for the g++ that nvcc starts
  if (!confined) return;
  std::vector<std::filesystem::path> readable = system_libraries();
  readable.insert(readable.end(), {"/bin", "/usr/bin", "/usr/libexec", "/usr/include",
                                   "/usr/local/include", "/proc/cpuinfo"});
  readable.insert(readable.end(), job.toolchain.begin(), job.toolchain.end());
  readable.insert(readable.end(), job.host.folders.begin(), job.host.folders.end());
  restrict_files(readable, {job.folder, "/dev/null"});
  block_requests_to_end();
  deny_network_and_other_processes();
}

[[noreturn]] void be_child(const Job& job, bool confined, int log,
                           const std::function<bool()>& work) {
  int status = setup_failed;
  try {
    enter(job, confined, log);
    status = work() ? 0 : 1;
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "%s", error.what());
  }
  _exit(status);
}

int wait_for_compiler(const Process& compiler, const WorkerLimits& limits) {
  for (int waited = 0; waited < limits.compile_seconds / min_cpu_share; ++waited) {
    if (const auto status = compiler.wait_until(seconds_from_now(1))) return *status;
    send_heartbeat();
  }
  throw Error("the machine is too busy to compile");
}

/// Only a driver's own message tells what became of the programs that it starts. Lines that quote
/// the source do not count.
std::optional<std::string> driver_says(std::string_view log,
                                       std::initializer_list<std::string_view> phrases) {
  for (const std::string_view line : split(log, '\n')) {
    if (line.starts_with(' ') || contains(line, "#error") || contains(line, "assertion")) continue;
    if (std::ranges::any_of(phrases, [&](auto phrase) { return contains(line, phrase); })) {
      return std::string(line);
    }
  }
  return std::nullopt;
}

void throw_if_machine_failed(const Job& job, int status, const std::string& log) {
  constexpr std::uintmax_t min_free_bytes = 16U << 20U;
  throw_if_killed_from_outside(status, "the compiler");
  if (WIFEXITED(status) && WEXITSTATUS(status) == setup_failed) {
    throw Error("cannot run the compiler: " + log);
  }
  if (const auto line =
          driver_says(log, {"Killed", "Terminated", "Interrupt signal", "Hangup", "due to signal 9",
                            "due to signal 15", "No space left on device", "Disk quota exceeded",
                            "Input/output error", "fork: ", "posix_spawn: "})) {
    throw Error("the machine stopped the compiler: " + *line);
  }
  if (std::filesystem::space(job.folder).available < min_free_bytes) {
    throw Error(fmt::format("the compiler has no room in {}", job.folder.string()));
  }
}

}  // namespace

std::string run_confined(const Job& job, const std::function<bool()>& work) {
  const bool confined = !job.trusted && should_confine(job.limits.allow_unconfined);
  const Descriptor output = memory_file({});  // a full disk must not silence it
  const pid_t id = fork();
  if (id == 0) be_child(job, confined, output.get(), work);
  const int status = wait_for_compiler(Process(id), job.limits);
  std::string log = read_file(output.path());
  if (status == 0) return log;
  if ((WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU) ||
      driver_says(log, {"CPU time limit exceeded", "due to signal 24"})) {
    throw Fault(Verdict::timeout,
                fmt::format("it did not compile in {:g} s", job.limits.compile_seconds));
  }
  throw_if_machine_failed(job, status, log);
  if (WIFEXITED(status)) throw Fault(Verdict::compile_error, log);
  throw Fault(Verdict::compile_error,
              fmt::format("the compiler ended with {}\n{}", describe_status(status), log));
}

std::string run_program(const Job& job, const std::vector<std::string>& command) {
  return run_confined(job, [&]() -> bool {
    const auto arguments = c_strings(command);
    if constexpr (has_shadow_memory) limit_resources(compiler_limits);
    execvp(arguments.front(), arguments.data());
    throw_system_error(command.front());
  });
}

std::vector<std::string> headers_read(const Job& job) {
  std::set<std::string> headers;
  std::ifstream rules(job.folder / dependency_file);
  for (std::string word; rules >> word;) {
    if (word.starts_with('/') && !word.starts_with(job.folder.string())) headers.insert(word);
  }
  return {headers.begin(), headers.end()};
}

}  // namespace kevo::gpu
