#include "evo/problem/problem_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "evo/problem/problem_files.hpp"
#include "evo/types/given_data.hpp"
#include "util/error.hpp"
#include "util/files.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_folder = 8;

bool is_junk(const fs::directory_entry& entry) {
  constexpr std::array folders{"build", "CMakeFiles", "__pycache__", "__MACOSX", "venv"};
  constexpr std::array extensions{".bak", ".orig", ".rej", ".swp", ".log", ".d", ".ptx"};
  const std::string name = entry.path().filename();
  if (name.starts_with('.') || name.starts_with('#') || name.ends_with('~')) return true;
  if (!entry.is_directory()) {
    return std::ranges::count(extensions, entry.path().extension().string()) != 0;
  }
  return std::ranges::count(folders, name) != 0 || fs::exists(entry.path() / "CMakeCache.txt");
}

bool is_source(const fs::path& path) {
  constexpr std::array extensions{".toml", ".cu", ".cuh", ".cpp", ".hpp", ".h", ".py"};
  return std::ranges::count(extensions, path.extension().string()) != 0;
}

bool is_binary(const fs::path& path) {
  std::array<char, 4096> start{};
  std::ifstream in(path, std::ios::binary);
  in.read(start.data(), start.size());
  return std::count(start.begin(), start.begin() + in.gcount(), '\0') != 0;
}

class FolderReader {
 public:
  explicit FolderReader(fs::path folder) : folder_(std::move(folder)) {}

  Files read() {
    add_folder(folder_, 0);
    add_data_files();
    return std::move(files_);
  }

 private:
  void add_folder(const fs::path& folder, int depth) {
    if (depth > deepest_folder) {
      throw Error(fmt::format("{} is over {} folders deep; move it out of the problem's folder",
                              folder.string(), deepest_folder));
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (is_junk(entry)) continue;
      if (entry.is_directory()) add_folder(entry.path(), depth + 1);
      if (entry.is_regular_file()) add_file(entry.path());
      if (!entry.exists() && is_source(entry.path())) {
        throw Error(fmt::format("{} is a broken link; fix or remove it", entry.path().string()));
      }
    }
  }

  void add_file(const fs::path& path) {
    const std::string name = path.lexically_relative(folder_).generic_string();
    if (is_data_file(name)) {
      data_files_.insert(name);
      return;
    }
    if (is_binary(path)) {
      if (!is_source(path)) return;
      throw Error(fmt::format("{} is not UTF-8 text; save it as UTF-8", path.string()));
    }
    size_.add(name, fs::file_size(path), folder_.string());
    files_[name] = plain_text(read_file(path));
  }

  void add_data_files() {
    std::uintmax_t room = FolderSize::max_data_bytes;
    for (const std::string& name : data_files_) {
      const fs::path path = folder_ / name;
      const std::uintmax_t bytes = (fs::file_size(path) + 2) / 3 * 3;  // as base64 counts them
      const bool carried = bytes <= room;
      room -= carried ? bytes : 0;
      files_[name] =
          carried ? to_base64(read_file(path)) : data_path_mark + fs::canonical(path).string();
    }
  }

  fs::path folder_;
  FolderSize size_;
  Files files_;
  std::set<std::string> data_files_;
};

fs::path folder_of(const fs::path& path) {
  if (path.filename() == problem_file) return path.has_parent_path() ? path.parent_path() : ".";
  return path;
}

}  // namespace

Files read_text_folder(const fs::path& folder) try {
  return FolderReader(folder).read();
} catch (const fs::filesystem_error& error) {
  const fs::path& culprit = error.path1().empty() ? folder : error.path1();
  throw Error(fmt::format("cannot read {}: {}", culprit.string(), error.code().message()));
}

Files read_problem_folder(const fs::path& path) {
  const fs::path folder = folder_of(path);
  std::error_code unreadable;
  if (!fs::is_directory(folder, unreadable)) {
    throw Error(fmt::format("{} is not a folder; name the folder that holds {}", folder.string(),
                            problem_file));
  }
  if (!fs::exists(folder / problem_file, unreadable) && !unreadable) {
    fail_without_problem_file(folder.string());
  }
  return read_text_folder(folder);
}

}  // namespace kevo
