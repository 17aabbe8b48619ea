// kevod may be unable to reach the user's files, so they pass through a folder beside the archive.
#pragma once

#include <filesystem>

namespace kevo::cli {

/// Removes the path, and all that is in it, when it ends.
class Temporary {
 public:
  explicit Temporary(std::filesystem::path path) : path_(std::move(path)) {}
  ~Temporary();
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Copies a file or a folder of files; `to` appears whole and on disk, or not at all.
void copy_whole(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace kevo::cli
