#include "gpu/compiler/compile_cache.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "util/cache_path.hpp"
#include "util/descriptor.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_cache_bytes = 256U << 20U;
constexpr std::uintmax_t bytes_between_trims = 16U << 20U;
constexpr const char* entry_extension = ".kevo-compiled";

fs::path users_cache_folder() {
  const char* chosen = std::getenv("KEVO_COMPILE_CACHE");
  return chosen != nullptr && fs::path(chosen).is_absolute() ? chosen : cache_path("compiled");
}

/// Changes whenever the file does.
std::string stamp_of(const fs::path& file) {
  std::error_code missing;
  return fmt::format("{} {};", fs::file_size(file, missing),
                     fs::last_write_time(file, missing).time_since_epoch().count());
}

std::string stamped(std::string_view headers) {
  std::string stamps;
  for (const std::string_view header : split(headers, ' ')) stamps += stamp_of(header);
  return fmt::format("{}\n{}\n", headers, id_of({stamps}));
}

/// This build of kevo on this boot of this machine. Entries are written without fsync, so those
/// from before a power cut must not be read.
Id this_machine() {
  return id_of({read_file("/proc/sys/kernel/random/boot_id"), stamp_of("/proc/self/exe")});
}

}  // namespace

CompileCache::CompileCache() : written_since_trim_(bytes_between_trims) {
  try {
    machine_ = this_machine();
    folder_ = users_cache_folder();
    if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
    if (access(folder_.c_str(), W_OK) != 0) throw_system_error("cannot write the cache");
  } catch (const std::exception&) {
    folder_ = own_folder_.emplace().path();
  }
}

fs::path CompileCache::path_of(const Id& name) const {
  return folder_ / (id_of({machine_, name}) + entry_extension);
}

fs::path CompileCache::find(const Id& name) const {
  const fs::path path = path_of(name);
  std::error_code missing;
  fs::last_write_time(path, fs::file_time_type::clock::now(), missing);
  return missing ? fs::path() : path;
}

// An entry is a line of headers, a line with their stamp, and the content.
std::optional<std::string> CompileCache::load(const Id& name) const try {
  const std::string entry = read_file(find(name));
  const std::string_view headers = std::string_view(entry).substr(0, entry.find('\n'));
  const std::string start = stamped(headers);
  if (!entry.starts_with(start)) return std::nullopt;
  return entry.substr(start.size());
} catch (const Error&) {
  return std::nullopt;
}

void CompileCache::store(const Id& name, std::string_view content,
                         const std::vector<std::string>& headers) {
  write(name, stamped(fmt::to_string(fmt::join(headers, " "))).append(content));
}

void CompileCache::write(const Id& name, std::string_view content) {
  const fs::path draft = path_of(fmt::format("{} {}", name, getpid()));
  try {
    write_file(draft, content);
    fs::rename(draft, path_of(name));
    written_since_trim_ += content.size();
    if (written_since_trim_ < bytes_between_trims) return;
    written_since_trim_ = 0;
    trim();
  } catch (const std::exception&) {
    unlink(draft.c_str());
  }
}

void CompileCache::trim() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code gone;  // another process may be trimming too
  for (const fs::path& file : fs::directory_iterator(folder_)) {
    if (file.extension() == entry_extension) {
      entries.emplace_back(fs::last_write_time(file, gone), file);
    }
  }
  std::ranges::sort(entries, std::greater{});
  std::uintmax_t kept = 0;
  for (const auto& [used, file] : entries) {
    const std::uintmax_t bytes = fs::file_size(file, gone);
    if (gone) continue;
    kept += bytes;
    if (kept > max_cache_bytes) fs::remove(file, gone);
  }
}

CompileCache& compile_cache() {
  static CompileCache cache;
  return cache;
}

}  // namespace kevo::gpu
