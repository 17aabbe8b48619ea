#include "util/synced_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "util/error.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int cause) {
  throw Error(fmt::format("cannot write {}: {}", path.string(), std::strerror(cause)));
}

}  // namespace

void flush_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int failure = file >= 0 && fsync(file) == 0 ? 0 : errno;
  if (file >= 0) close(file);
  if (failure != 0) fail(path, failure);
}

void publish(const fs::path& draft, const fs::path& name) {
  if (fs::is_directory(draft)) {
    for (const auto& entry : fs::directory_iterator(draft)) flush_to_disk(entry.path());
  }
  flush_to_disk(draft);
  if (std::rename(draft.c_str(), name.c_str()) != 0) fail(name, errno);
  flush_to_disk(fs::absolute(name).parent_path());
}

}  // namespace kevo
