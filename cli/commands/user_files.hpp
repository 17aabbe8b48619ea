// Writes the user's files whole, and never over anything that kevo did not write.
#pragma once

#include <filesystem>
#include <map>
#include <string_view>

#include "evo/types/problem.hpp"

namespace kevo::cli {

/// What tells one kind of kevo's files from any other.
struct FileKind {
  std::string_view name;
  std::string_view start;
  std::string_view mark;  ///< Stands near the start.
};

inline constexpr FileKind report_file{"report", "<!DOCTYPE html>", "<title>kevo: "};
inline constexpr FileKind dataset_file{"dataset", "{\"baseline\":", "\"baseline_is_truth\":"};
inline constexpr FileKind bundle_file{"bundle", "kevo bundle ", ""};

bool is_of_kind(const std::filesystem::path& file, const FileKind& kind);

/// Throws Error if writing `file` would destroy anything but an earlier file of that kind.
void check_replaceable(const std::filesystem::path& file, const FileKind& kind);

/// Removes the path, and all that is in it, when it ends. kevod may be unable to reach the user's
/// files, so they pass through such a folder beside the archive.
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

/// Each exported folder has a receipt: the hash of every file that kevo wrote there, as it wrote
/// it. Writes the folders, and removes the unedited files of an earlier export that this one lacks.
/// Throws Error, having changed nothing, if anything that kevo did not write is in the way.
void write_export_folders(const std::map<std::filesystem::path, Files>& folders);

}  // namespace kevo::cli
