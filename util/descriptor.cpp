#include "util/descriptor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "util/error.hpp"

namespace kevo {

void throw_system_error(std::string_view what) {
  throw Error(std::string(what) + ": " + std::strerror(errno));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error("cannot make a socket pair");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<int> open_descriptors(int first) {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int number = std::stoi(entry.path().filename());
    if (number >= first) numbers.push_back(number);
  }
  return numbers;
}

Descriptor dev_null() {
  Descriptor file(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!file) throw_system_error("cannot open /dev/null");
  return file;
}

Descriptor memory_file(std::string_view content) {
  Descriptor file(memfd_create("kevo", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file) throw_system_error("cannot make a memory file");
  write_all(file.get(), content);
  return file;
}

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_system_error("cannot write");
    if (written > 0) bytes.remove_prefix(written);
  }
}

bool read_some(int descriptor, std::string& received) {
  std::array<char, 65536> chunk;
  const ssize_t count = read(descriptor, chunk.data(), chunk.size());
  if (count > 0) received.append(chunk.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

}  // namespace kevo
