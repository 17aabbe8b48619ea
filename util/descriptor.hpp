// File descriptors that close themselves, and are closed on exec. Failures throw Error.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kevo {

/// Throws Error with `what` and errno's text.
[[noreturn]] void throw_system_error(std::string_view what);

/// Owns a file descriptor; a negative one is none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  /// A name by which this process can open the file again.
  std::string path() const { return "/proc/self/fd/" + std::to_string(number_); }

 private:
  int number_ = -1;
};

std::pair<Descriptor, Descriptor> socket_pair();

struct Pipe {
  Descriptor reading;
  Descriptor writing;
};

Pipe make_pipe();

Descriptor dev_null();

/// This process's descriptors from the number `first` on. Some may have been closed since.
std::vector<int> open_descriptors(int first);

/// An anonymous file, positioned at its end.
Descriptor memory_file(std::string_view content);

void write_all(int descriptor, std::string_view bytes);

/// Appends what one read gives. False at the end of the stream.
bool read_some(int descriptor, std::string& received);

}  // namespace kevo
