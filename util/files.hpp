#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace kevo {

/// Text files by their path inside a folder.
using Files = std::map<std::string, std::string>;

// All of these throw Error, naming the path.
std::string read_file(const std::filesystem::path& path);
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
