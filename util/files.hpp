#pragma once

#include <filesystem>
#include <iosfwd>
#include <limits>
#include <map>
#include <string>
#include <string_view>

namespace kevo {

/// Text files by their path inside a folder.
using Files = std::map<std::string, std::string>;

// All of these throw Error, naming the path.
/// A file of over `max_bytes`, a whole number of MiB, is refused before it is read.
std::string read_file(const std::filesystem::path& path,
                      std::size_t max_bytes = std::numeric_limits<std::size_t>::max());
std::string read_stream(std::istream& in, const std::string& name, std::size_t max_bytes);
void check_size(const std::string& name, std::uintmax_t bytes, std::uintmax_t max_bytes);
void write_file(const std::filesystem::path& path, std::string_view content);

/// Writes each file under `folder`, making subfolders. Refuses a name that would leave it.
void write_files(const std::filesystem::path& folder, const Files& files);

/// A new private folder, removed with its contents when this ends.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace kevo
