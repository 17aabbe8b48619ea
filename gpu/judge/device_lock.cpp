#include "gpu/judge/device_lock.hpp"

#include <fcntl.h>

#include <cerrno>
#include <thread>

#include "gpu/protocol/serve.hpp"

namespace kevo::gpu {
namespace {

/// Bytes of the file. All pass the gate first, so those who verify cannot starve one who times.
constexpr off_t gate = 0;
constexpr off_t device = 1;

void set_lock(const Descriptor& file, off_t byte, short type) {
  const struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  while (fcntl(file.get(), F_OFD_SETLK, &range) != 0 && (errno == EAGAIN || errno == EACCES)) {
    send_heartbeat();
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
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
  set_lock(file_, gate, F_WRLCK);
  set_lock(file_, device, mode == Mode::shared ? F_RDLCK : F_WRLCK);
  set_lock(file_, gate, F_UNLCK);
}

}  // namespace kevo::gpu
