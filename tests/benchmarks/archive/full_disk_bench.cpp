#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "evo/types/json.hpp"
#include "tests/benchmarks/archive/rig.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage = R"(usage: kevo bench full-disk [--simulated] [--json]

Fills the disk under a busy kevod, and fails unless the search pauses and says why, queries answer,
and it goes on by itself once there is room; then the same with a restart while the disk is full.
The disk is a small tmpfs in a namespace of its own. Where that is not allowed, or with --simulated,
it is full only to RocksDB. The workers and the model are stand-ins.
)";

bool mount_privately(const fs::path& folder) {
  const std::string user = fmt::format("{0} {0} 1", getuid());
  const std::string group = fmt::format("{0} {0} 1", getgid());
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << user;
  std::ofstream("/proc/self/gid_map") << group;
  return mount("kevo", folder.c_str(), "tmpfs", 0, "size=128m") == 0;
}

/// A namespace cannot be left, so a child tries first.
bool can_mount(const fs::path& folder) {
  const pid_t child = fork();
  if (child == 0) _exit(mount_privately(folder) ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

class Drill {
 public:
  Drill(const fs::path& disk, bool real)
      : real_(real), rig_(disk / "home"), filler_(real ? disk / "filler" : rig_.full_marker()) {
    if (!real) rig_.use_faulty_disk();
    rig_.start();
    rig_.ask("add", {{"problems", {rig_problem}}});
    wait_until("there is a champion", [&] {
      return rig_.verdicts() > 40 && rig_.ask("status", {})["problems"][0]["best"].is_object();
    });
  }

  /// Returns the seconds from making room to the next verdict.
  double fill_and_free(bool restarts) {
    kept_.push_back(submit());
    wait_until("the status says that the disk is full", [&] {
      fill();  // again, since RocksDB may have freed a file
      return says_full();
    });
    if (restarts) {
      rig_.end(SIGKILL);
      fill();
      rig_.start();
      wait_until("the status still says so", [&] { return says_full(); });
    }
    const std::int64_t verdicts = rig_.verdicts();
    check_queries();
    check_refusal();
    insist(rig_.verdicts() == verdicts && says_full(), "the search stays paused");

    fs::remove(filler_);
    const auto freed = Clock::now();
    wait_until("the search goes on", [&] { return rig_.verdicts() > verdicts; });
    const double seconds = seconds_since(freed);
    wait_until("the status is clear",
               [&] { return !says_full() && rig_.verdicts() > verdicts + 20; });
    return seconds;
  }

  void conclude() {
    rig_.end(SIGKILL);
    rig_.start();
    check_queries();
    rig_.verify();
  }

 private:
  void fill() const {
    std::ofstream filler(filler_, std::ios::app);
    const std::string block(4096, 'x');
    while (real_ && filler << block << std::flush) {
    }
  }

  bool says_full() { return contains(to_text(rig_.ask("status", {})["trouble"]), "is full"); }

  Id submit() {
    const std::string source =
        fmt::format("// {} {}\nvoid run(Args a) {{}}\n", ++submitted_, std::string(9000, '-'));
    return rig_.ask("submit", {{"problem", rig_problem}, {"source", source}})["id"];
  }

  void check_queries() const {
    for (const char* query : {"best", "list", "ideas"}) rig_.kevo({query, rig_problem});
    for (const Id& id : kept_) rig_.kevo({"show", id});
  }

  void check_refusal() {
    std::string refusal;
    try {
      submit();
    } catch (const Error& error) {
      refusal = error.what();
    }
    insist(contains(refusal, "is full"), "a kernel that cannot be kept is refused: " + refusal);
  }

  bool real_;
  Rig rig_;
  fs::path filler_;
  std::vector<Id> kept_;
  int submitted_ = 0;
};

void run(const Given& given) {
  const ScratchFolder disk;
  const bool real =
      !given.contains("simulated") && can_mount(disk.path()) && mount_privately(disk.path());
  const std::shared_ptr<void> unmount(nullptr, [&](void*) {
    if (real) umount2(disk.path().c_str(), MNT_DETACH);
  });
  Drill drill(disk.path(), real);
  const double running = drill.fill_and_free(false);
  const double restarted = drill.fill_and_free(true);
  drill.conclude();
  if (given.contains("json")) {
    const Json result{
        {"real_disk", real}, {"resumed_s", running}, {"resumed_after_restart_s", restarted}};
    return fmt::print("{}\n", to_text(result));
  }
  fmt::print(
      "on {}: the search paused and said why, and queries answered\n"
      "it went on {:.1f} s after there was room, and {:.1f} s if restarted while full\n"
      "nothing acknowledged is lost, and verify is clean\n",
      real ? "a full tmpfs" : "a disk that was full to RocksDB", running, restarted);
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_with_options(argc, argv, kevo::bench::usage, kevo::bench::run);
}
