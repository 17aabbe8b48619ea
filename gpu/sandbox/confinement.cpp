#include "gpu/sandbox/confinement.hpp"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <memory>

#include "util/error.hpp"
#include "util/process.hpp"
#include "util/sandbox_support.hpp"

namespace kevo::gpu {
namespace {

namespace fs = std::filesystem;

/// From <linux/landlock.h>, which older distributions lack.
namespace landlock {

constexpr long create_ruleset = 444;
constexpr long add_rule = 445;
constexpr long restrict_self = 446;
constexpr int path_beneath = 1;

constexpr std::uint64_t execute = 1U << 0U;
constexpr std::uint64_t write_file = 1U << 1U;
constexpr std::uint64_t read_file = 1U << 2U;
constexpr std::uint64_t read_folder = 1U << 3U;
constexpr std::uint64_t truncate = 1U << 14U;

struct [[gnu::packed]] PathRule {
  std::uint64_t rights;
  std::int32_t place;
};

}  // namespace landlock

/// Every right over files that this kernel's Landlock knows: 13 in version 1, one more in 2 and 3.
std::uint64_t all_file_rights() {
  return (std::uint64_t{1} << (12 + std::min(landlock_version(), 3))) - 1;
}

void allow_beneath(const Descriptor& ruleset, const fs::path& path, std::uint64_t rights) {
  constexpr std::uint64_t rights_of_a_file =
      landlock::execute | landlock::read_file | landlock::write_file | landlock::truncate;
  const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (place.get() < 0) return;
  const landlock::PathRule rule{
      .rights = fs::is_directory(path) ? rights : rights & rights_of_a_file, .place = place.get()};
  if (syscall(landlock::add_rule, ruleset.get(), landlock::path_beneath, &rule, 0) != 0) {
    throw_system_error("cannot give the sandbox " + path.string());
  }
}

class Filter {
 public:
  explicit Filter(std::uint32_t otherwise) : context_(seccomp_init(otherwise), seccomp_release) {}

  void add(std::uint32_t action, std::initializer_list<const char*> calls,
           std::initializer_list<scmp_arg_cmp> conditions = {}) {
    for (const char* call : calls) {
      const int number = seccomp_syscall_resolve_name(call);
      if (number < 0) continue;  // not on this architecture
      check(seccomp_rule_add_array(context_.get(), action, number, conditions.size(),
                                   conditions.begin()));
    }
  }

  void bind_all_threads() { check(seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_TSYNC, 1)); }
  void load() { check(seccomp_load(context_.get())); }

 private:
  static void check(int result) {
    errno = -result;
    if (result != 0) throw_system_error("cannot set up seccomp");
  }

  std::unique_ptr<void, void (*)(scmp_filter_ctx)> context_;
};

/// Asked once, as a kernel's filter forbids asking again.
bool can_filter() {
  static const bool answer = has_seccomp_filters();
  return answer;
}

/// gVisor can end only the thread that made the call.
std::uint32_t fatal_action() {
  constexpr unsigned has_kill_process = 3;
  static const bool ends_process = seccomp_api_get() >= has_kill_process;
  return ends_process ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_KILL;
}

void set_limit(int resource, std::uint64_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(limit.rlim_max, value);
  if (setrlimit(resource, &limit) != 0) throw_system_error("cannot set a resource limit");
}

}  // namespace

bool should_confine(bool allow_unconfined) {
  const std::string gaps = sandbox_gaps();
  if (!gaps.empty() && !allow_unconfined) {
    throw Error(gaps +
                ". To accept that, add --allow-unconfined to the command, or set allow_unconfined "
                "= true under [judge] in kevo.toml");
  }
  return landlock_version() > 0 || can_filter();
}

void restrict_files(const std::vector<fs::path>& readable, const std::vector<fs::path>& writable) {
  if (landlock_version() == 0) return;
  constexpr std::uint64_t reading = landlock::execute | landlock::read_file | landlock::read_folder;
  const std::uint64_t handled = all_file_rights();
  const Descriptor ruleset(
      static_cast<int>(syscall(landlock::create_ruleset, &handled, sizeof handled, 0)));
  if (ruleset.get() < 0) throw_system_error("cannot set up Landlock");
  for (const fs::path& path : readable) allow_beneath(ruleset, path, reading);
  for (const fs::path& path : writable) allow_beneath(ruleset, path, all_file_rights());
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(landlock::restrict_self, ruleset.get(), 0) != 0) {
    throw_system_error("cannot enter the Landlock sandbox");
  }
}

std::vector<fs::path> system_libraries() {
  return {"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"};
}

void deny_network_and_other_processes() {
  if (!can_filter()) return;
  Filter filter(SCMP_ACT_ALLOW);
  filter.add(SCMP_ACT_ERRNO(EPERM),
             {"socket", "io_uring_setup", "ptrace", "process_vm_readv", "process_vm_writev", "kill",
              "pidfd_open", "setsid", "setpgid", "keyctl", "request_key"});
  filter.bind_all_threads();
  filter.load();
}

void allow_only_computing(Phase phase) {
  if (!can_filter()) return;
  Filter filter(fatal_action());
  filter.add(SCMP_ACT_ALLOW, {"brk",
                              "mmap",
                              "munmap",
                              "mremap",
                              "mprotect",
                              "madvise",
                              "futex",
                              "getrandom",
                              "clock_gettime",
                              "gettimeofday",
                              "time",
                              "clock_nanosleep",
                              "restart_syscall",
                              "sched_yield",
                              "sysinfo",
                              "write",
                              "writev",
                              "getpid",
                              "gettid",
                              "rt_sigaction",
                              "rt_sigprocmask",
                              "rt_sigreturn",
                              "exit",
                              "exit_group"});
  const scmp_arg_cmp itself{0, SCMP_CMP_EQ, static_cast<scmp_datum_t>(getpid()), 0};
  // No other signal, or a kernel could pass its own end off as the machine's doing.
  filter.add(SCMP_ACT_ALLOW, {"kill"}, {itself, {1, SCMP_CMP_EQ, SIGSTOP, 0}});
  filter.add(SCMP_ACT_ALLOW, {"tgkill"}, {itself, {2, SCMP_CMP_EQ, SIGABRT, 0}});
  // dprintf asks where it is, and stdio asks before its first write.
  const bool loading = phase == Phase::loading;
  filter.add(loading ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(ESPIPE), {"lseek"});
  filter.add(loading ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(EPERM), {"stat", "fstat", "newfstatat"});
  if (loading) {
    filter.add(SCMP_ACT_ALLOW, {"read", "pread64", "close", "seccomp"});
    // Without Landlock, only this keeps a kernel from changing files.
    const scmp_datum_t writing = landlock_version() > 0 ? 0 : O_ACCMODE | O_CREAT | O_TRUNC;
    filter.add(SCMP_ACT_ALLOW, {"openat"}, {{2, SCMP_CMP_MASKED_EQ, writing, 0}});
    const scmp_arg_cmp no_new_privileges{0, SCMP_CMP_EQ, PR_SET_NO_NEW_PRIVS, 0};
    filter.add(SCMP_ACT_ALLOW, {"prctl"}, {no_new_privileges});
  }
  filter.load();
}

void limit_resources(const ResourceLimits& limits) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  set_limit(RLIMIT_AS, limits.memory_bytes);
  set_limit(RLIMIT_FSIZE, limits.file_bytes);
  set_limit(RLIMIT_CORE, 0);
}

}  // namespace kevo::gpu
