#include "gpu/sandbox/runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "gpu/sandbox/confinement.hpp"
#include "gpu/sandbox/fault.hpp"
#include "gpu/sandbox/machine_trouble.hpp"
#include "gpu/sandbox/runner_manifest.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

/// Beyond its tensors. Address space, of which the guards take some.
constexpr std::uint64_t own_memory_bytes = std::uint64_t{2} << 30U;

std::string manifest_of(const RunnerJob& job) {
  RunnerManifest manifest{.confined = !job.trusted && should_confine(job.allow_unconfined),
                          .rehearses = job.rehearses,
                          .repeats = job.repeats,
                          .memory_bytes = own_memory_bytes};
  if (job.regions.size() > RunnerManifest::max_regions || job.args.size() > sizeof manifest.args) {
    throw Error(fmt::format("a problem may have {} tensors at most", RunnerManifest::max_regions));
  }
  for (const RunnerRegion& region : job.regions) {
    auto& entry = manifest.regions[manifest.region_count++];
    entry = {.bytes = region.memory != nullptr ? region.memory->bytes().size() : 0,
             .data_offset = region.data_offset,
             .data_bytes = region.data_bytes,
             .writable = region.writable};
    region.name.copy(entry.name, sizeof entry.name - 1);
    manifest.memory_bytes += entry.bytes + (std::uint64_t{32} << 20U);
  }
  job.entry.copy(manifest.entry, sizeof manifest.entry - 1);
  if (job.trusted) manifest.memory_bytes = RLIM_INFINITY;
  std::memcpy(manifest.args, job.args.data(), job.args.size());
  return {reinterpret_cast<const char*>(&manifest), sizeof manifest};
}

std::vector<std::string> environment_of(const RunnerJob& job) {
  if (!job.trusted) return {};
  std::vector<std::string> entries{"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1",
                                   "MKL_NUM_THREADS=1"};
  for (std::string& entry : current_environment()) entries.push_back(std::move(entry));
  return entries;
}

/// Interrupts this thread's system calls from the deadline on. The wait for the child has to be
/// one blocking call, because its return is what stops the clock.
class Alarm {
 public:
  explicit Alarm(double seconds) {
    struct sigaction action{};
    action.sa_handler = [](int) {};
    sigaction(SIGALRM, &action, nullptr);
    const auto micros = static_cast<long>(seconds * 1e6) + 1;
    const itimerval timer{{0, 10'000}, {micros / 1'000'000, micros % 1'000'000}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }
  ~Alarm() {
    const itimerval off{};
    setitimer(ITIMER_REAL, &off, nullptr);
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
};

}  // namespace

SharedMemory::SharedMemory(std::size_t bytes) : file_(memory_file({})) {
  void* start = ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0
                    ? MAP_FAILED
                    : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (start == MAP_FAILED) throw_system_error("cannot allocate shared memory");
  bytes_ = {static_cast<unsigned char*>(start), bytes};
}

SharedMemory::~SharedMemory() {
  munmap(bytes_.data(), bytes_.size());
}

Runner::Runner(const RunnerJob& job)
    : seconds_(job.seconds), cpu_limit_(job.seconds), output_(memory_file({})) {
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "kevo-runner";
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor manifest = memory_file(manifest_of(job));
  const Descriptor library = memory_file(job.library);
  SpawnOptions command{
      .arguments = {program},
      .environment = environment_of(job),
      .descriptors = {nothing.get(), output_.get(), output_.get(), manifest.get(), library.get()}};
  // A mapping made through a read-only descriptor can never be made writable.
  std::vector<Descriptor> regions;
  for (const RunnerRegion& region : job.regions) {
    const int access = region.writable ? O_RDWR : O_RDONLY;
    const Descriptor& file = region.memory != nullptr ? region.memory->file() : nothing;
    regions.emplace_back(open(file.path().c_str(), access | O_CLOEXEC));
    command.descriptors.push_back(regions.back().get());
  }
  child_ = std::make_unique<Process>(command);
  try {
    const Alarm alarm(seconds_);
    wait_for_stop();
  } catch (const Fault& fault) {
    throw Error(fmt::format("the sandbox failed: {}", fault.what()));  // no library has run yet
  }
  proceed();
}

std::string Runner::printed() const {
  return read_file(output_.path());
}

double Runner::proceed() {
  cpu_limit_ = cpu_seconds(child_->id()) + seconds_;
  const Alarm alarm(seconds_);
  const auto start = Clock::now();
  kill(child_->id(), SIGCONT);
  wait_for_stop();
  return ms_since(start);
}

/// The alarm only says when to look: a busy or suspended machine gives the child more time.
void Runner::wait_for_stop() {
  siginfo_t info{};
  while (waitid(P_PID, child_->id(), &info, WSTOPPED | WEXITED | WNOWAIT) != 0) {
    if (errno != EINTR) throw_system_error("cannot wait for the kernel");
    if (cpu_seconds(child_->id()) >= cpu_limit_ || is_asleep(child_->id())) {
      throw Fault(Verdict::timeout, fmt::format("it did not finish in {:g} s", seconds_));
    }
  }
  // Some releases of gVisor report a stop as a death by this signal, which does not exist.
  constexpr int stop_mark = 0x7F;
  if (info.si_code == CLD_STOPPED || (info.si_code == CLD_KILLED && info.si_status == stop_mark))
    return;
  throw_death(child_->wait_until(Clock::now()).value_or(0));
}

void Runner::throw_death(int wait_status) const {
  throw_if_killed_from_outside(wait_status, "the kernel's process");
  const std::string output = shortened(trim(printed()), 300);
  const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
  if (signal == SIGSYS) {
    throw Fault(Verdict::forbidden,
                "it made a forbidden system call: a kernel has no files, network or threads");
  }
  if (signal == SIGXFSZ) throw Fault(Verdict::forbidden, "it printed more than 64 KB");
  throw Fault(Verdict::crash, fmt::format("it ended with {}{}{}", describe_status(wait_status),
                                          output.empty() ? "" : ": ", output));
}

}  // namespace kevo::gpu
