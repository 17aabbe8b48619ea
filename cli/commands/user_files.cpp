#include "cli/commands/user_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "daemon/protocol/json_text.hpp"
#include "evo/types/json.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/json_codec.hpp"
#include "util/synced_files.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* receipt_name = ".kevo-export.json";

[[noreturn]] void refuse(const fs::path& path, std::string_view fault = "is not as kevo wrote it") {
  throw Error(fmt::format("{} {}, so nothing was exported. Move it away, or give another folder",
                          path.string(), fault));
}

bool is_there(const fs::path& path) {
  return fs::exists(fs::symlink_status(path));
}

bool has_hash(const fs::path& path, const Id& hash) {
  return fs::is_regular_file(fs::symlink_status(path)) && id_of({read_file(path)}) == hash;
}

/// Hashes by path.
Files read_receipt(const fs::path& folder) {
  const fs::path path = folder / receipt_name;
  if (!is_there(path)) return {};
  if (!fs::is_regular_file(fs::symlink_status(path))) refuse(path);
  const Json json = parse_json(read_file(path), /*throws=*/false);
  Files receipt;
  if (!json.is_object()) refuse(path);
  for (const auto& [name, hash] : json.items()) {
    const fs::path relative = fs::path(name).lexically_normal();
    const bool inside = !relative.empty() && relative.is_relative() && *relative.begin() != "..";
    if (inside && hash.is_string()) receipt[name] = hash;
  }
  return receipt;
}

void refuse_foreign_files(const fs::path& folder, const Files& files) {
  const Files receipt = read_receipt(folder);
  for (const auto& [name, content] : files) {
    const fs::path path = folder / name;
    for (fs::path above = path.parent_path(); above.has_relative_path();
         above = above.parent_path()) {
      if (is_there(above) && !fs::is_directory(above)) refuse(above, "is not a folder");
    }
    if (!is_there(path) || has_hash(path, id_of({content}))) continue;
    if (!receipt.contains(name)) refuse(path, "was not written by kevo");
    if (!has_hash(path, receipt.at(name))) refuse(path);
  }
}

/// A full disk then leaves no part of a file, which the next export would take for the user's.
void write_whole(const fs::path& folder, const std::string& name, const std::string& content) {
  const fs::path path = folder / name;
  const std::string partial = fmt::format("{}.{}.partial", name, id_of({content}));
  try {
    write_files(folder, {{partial, content}});
  } catch (const Error&) {
    std::error_code ignored;
    fs::remove(folder / partial, ignored);
    throw;
  }
  fs::rename(folder / partial, path);
}

void write_with_receipt(const fs::path& folder, const Files& files) {
  for (const auto& [name, hash] : read_receipt(folder)) {
    if (!files.contains(name) && has_hash(folder / name, hash)) fs::remove(folder / name);
  }
  Json receipt;
  for (const auto& [name, content] : files) {
    const Id hash = id_of({content});
    receipt[name] = hash;
    // An unchanged file keeps its time, so that the user's build does not redo it.
    if (!has_hash(folder / name, hash)) write_whole(folder, name, content);
  }
  write_whole(folder, receipt_name, to_text(receipt, 2) + '\n');
}

}  // namespace

bool is_of_kind(const std::filesystem::path& file, const FileKind& kind) {
  std::array<char, 1024> bytes{};
  std::ifstream in(file, std::ios::binary);
  in.read(bytes.data(), bytes.size());
  const std::string_view head(bytes.data(), static_cast<std::size_t>(in.gcount()));
  return head.starts_with(kind.start) && contains(head, kind.mark);
}

void check_replaceable(const std::filesystem::path& file, const FileKind& kind) {
  std::error_code unreadable;  // writing reports it
  if (!is_regular_file(file, unreadable) || is_empty(file, unreadable) || is_of_kind(file, kind)) {
    return;
  }
  throw Error(
      fmt::format("{} is there already, and is not a {} that kevo wrote. Move it away, or "
                  "give -o another name",
                  file.string(), kind.name));
}

Temporary::~Temporary() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void copy_whole(const fs::path& from, const fs::path& to) {
  const Temporary draft(fmt::format("{}.{}.draft", to.string(), getpid()));
  std::error_code failure;
  fs::copy(from, draft.path(), fs::copy_options::recursive, failure);
  if (failure) throw Error(fmt::format("cannot write {}: {}", to.string(), failure.message()));
  publish(draft.path(), to);
}

void write_export_folders(const std::map<fs::path, Files>& folders) {
  for (const auto& [folder, files] : folders) refuse_foreign_files(folder, files);
  for (const auto& [folder, files] : folders) write_with_receipt(folder, files);
}

}  // namespace kevo::cli
