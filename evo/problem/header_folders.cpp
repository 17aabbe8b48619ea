#include "evo/problem/header_folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "evo/types/headers.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

using Hashes = std::map<std::string, Id>;

bool is_header(const fs::path& name) {
  constexpr std::array extensions{"",     ".h",   ".hh",  ".hpp", ".hxx",
                                  ".cuh", ".inc", ".inl", ".ipp", ".tpp"};
  return std::ranges::count(extensions, name.extension().string()) != 0;
}

Hashes hash_inside(const HeaderFolder& folder, const Files& files) {
  const std::string start = folder.path_of("");
  Hashes hashes;
  for (const auto& [path, text] : files) {
    if (path.starts_with(start) && is_header(path))
      hashes[path.substr(start.size())] = header_hash(text);
  }
  return hashes;
}

Hashes hash_outside(const fs::path& folder) try {
  constexpr int max_entries = 10'000;
  constexpr std::uintmax_t max_bytes = 64U << 20U;
  std::vector<fs::path> headers;
  int entries = 0;
  std::uintmax_t bytes = 0;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && is_header(*entry)) {
      headers.push_back(*entry);
      bytes += entry->file_size();
    }
    if (++entries > max_entries || bytes > max_bytes) {
      throw Error(fmt::format(
          "{} has over {} files or {} MiB of headers; name one library's include folder",
          folder.string(), max_entries, max_bytes >> 20U));
    }
  }
  Hashes hashes;
  for (const fs::path& path : headers) {
    hashes[path.lexically_relative(folder)] = header_hash(read_file(path));
  }
  return hashes;
} catch (const fs::filesystem_error& error) {
  throw Error(
      fmt::format("cannot read the headers in {}: {}", folder.string(), error.code().message()));
}

void hash_folder(HeaderFolder& folder, const Files& files) {
  folder.hashes = folder.is_outside() ? hash_outside(folder.path) : hash_inside(folder, files);
  if (!folder.hashes.empty()) return;
  throw Error(fmt::format(
      "'{}' has no headers; name a folder inside the problem's, or give an absolute path",
      folder.path));
}

}  // namespace

std::vector<HeaderFolder> parse_header_folders(const Setting& tables, const Files& files) {
  std::vector<HeaderFolder> folders;
  for (const Setting& table : tables.items()) {
    table.allow_keys({"folder", "notes"});
    const Setting& path = table.at("folder");
    HeaderFolder& folder = folders.emplace_back();
    folder.path = (fs::path(".") / path.text()).lexically_normal() / "";
    if (const Setting* notes = table.find("notes")) folder.notes = trim(notes->text());
    try {
      hash_folder(folder, files);
    } catch (const Error& error) {
      path.fail(error.what());
    }
  }
  return folders;
}

void rehash_headers(Problem& problem) {
  for (HeaderFolder& folder : problem.header_folders) hash_folder(folder, problem.files);
}

}  // namespace kevo
