#include "gpu/cuda/printed_output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

namespace kevo::gpu {

PrintedOutput::PrintedOutput(std::string& text)
    : text_(text), original_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  std::fflush(stdout);
  if (!original_ || dup2(file_.get(), STDOUT_FILENO) < 0) {
    throw_system_error("cannot take what the kernel prints");
  }
}

PrintedOutput::~PrintedOutput() {
  std::fflush(stdout);
  dup2(original_.get(), STDOUT_FILENO);
  std::array<char, 1U << 16U> start{};  // as much as a CPU's kernel may print
  const ssize_t bytes = pread(file_.get(), start.data(), start.size(), 0);
  text_.append(start.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0)));
}

}  // namespace kevo::gpu
