#include "util/files.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "util/error.hpp"

namespace kevo {

namespace fs = std::filesystem;

void check_size(const std::string& name, std::uintmax_t bytes, std::uintmax_t max_bytes) {
  if (bytes <= max_bytes) return;
  throw Error(fmt::format("{} is over the limit of {} MiB", name, max_bytes >> 20U));
}

std::string read_stream(std::istream& in, const std::string& name, std::size_t max_bytes) {
  std::string content;
  std::array<char, 1U << 14U> block{};
  while (in.read(block.data(), block.size()).gcount() > 0) {
    content.append(block.data(), static_cast<std::size_t>(in.gcount()));
    check_size(name, content.size(), max_bytes);
  }
  return content;
}

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    throw Error(fmt::format("cannot read {}: it is a folder", path.string()));
  }
  std::error_code has_no_size;
  const std::uintmax_t bytes = fs::file_size(path, has_no_size);
  if (!has_no_size) check_size(path, bytes, max_bytes);
  std::ifstream in(path, std::ios::binary);
  if (!in) throw Error(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  return read_stream(in, path, max_bytes);
}

void write_file(const fs::path& path, std::string_view content) {
  std::ofstream out(path, std::ios::binary);
  out.write(content.data(), static_cast<std::streamsize>(content.size()));
  out.close();
  if (!out) throw Error(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
}

void write_files(const fs::path& folder, const Files& files) {
  for (const auto& [name, content] : files) {
    const fs::path relative = fs::path(name).lexically_normal();
    if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") {
      throw Error(fmt::format("'{}' is not a path inside {}", name, folder.string()));
    }
    const fs::path path = folder / relative;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error) {
      throw Error(fmt::format("cannot make {}: {}", path.parent_path().string(), error.message()));
    }
    write_file(path, content);
  }
}

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::temp_directory_path() / "kevo-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error(fmt::format("cannot make {}: {}", pattern, std::strerror(errno)));
  }
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace kevo
