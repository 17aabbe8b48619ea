#pragma once

#include <filesystem>
#include <string_view>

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

}  // namespace kevo::cli
