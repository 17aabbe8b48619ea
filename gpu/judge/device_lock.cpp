#include "gpu/judge/device_lock.hpp"

#include <fcntl.h>

#include <cerrno>
#include <thread>

#include "gpu/protocol/serve.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

/// Bytes of the file. All pass the gate first, so those who verify cannot starve one who times.
constexpr off_t gate = 0;
constexpr off_t device = 1;

/// Behind a long step, such as a sanitizer's run, a closed gate would only idle the others.
constexpr double patience_seconds = 0.3;
constexpr std::chrono::seconds pause_for_others{1};

/// False if the deadline came first.
bool set_lock(const Descriptor& file, off_t byte, short type, Deadline deadline = Deadline::max()) {
  const struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  while (fcntl(file.get(), F_OFD_SETLK, &range) != 0 && (errno == EAGAIN || errno == EACCES)) {
    if (Clock::now() > deadline) return false;
    send_heartbeat();
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return true;
}

}  // namespace

DeviceLock::DeviceLock(const std::filesystem::path& file) {
  std::error_code unwritable;
  create_directories(file.parent_path(), unwritable);
  file_ = Descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

void DeviceLock::change(Mode mode) {
  if (std::exchange(mode_, mode) == mode || !file_) return;
  set_lock(file_, device, F_UNLCK);  // or two who verify, and both want to time, would deadlock
  if (mode == Mode::none) return;
  for (;;) {
    set_lock(file_, gate, F_WRLCK);
    const bool taken = mode == Mode::shared
                           ? set_lock(file_, device, F_RDLCK)
                           : set_lock(file_, device, F_WRLCK, seconds_from_now(patience_seconds));
    set_lock(file_, gate, F_UNLCK);
    if (taken) return;
    std::this_thread::sleep_for(pause_for_others);
  }
}

}  // namespace kevo::gpu
