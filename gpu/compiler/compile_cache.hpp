#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "util/files.hpp"
#include "util/id.hpp"

namespace kevo::gpu {

/// What compilers have made, shared by all of a user's compiler processes. Only those write to it,
/// and never their confined children. A name must cover every input but the system's headers.
class CompileCache {
 public:
  /// Where the user's cache folder cannot be written, entries last as long as this object.
  CompileCache();

  /// Nothing if there is no such entry, or if one of its headers has changed.
  std::optional<std::string> load(const Id& name) const;
  void store(const Id& name, std::string_view content, const std::vector<std::string>& headers);

  /// The file that `write` made, or an empty path. Another process may remove it at any time.
  std::filesystem::path find(const Id& name) const;
  /// Makes room by removing the entries that were used longest ago. A failure is ignored.
  void write(const Id& name, std::string_view content);

 private:
  std::filesystem::path path_of(const Id& name) const;
  void trim() const;

  std::optional<ScratchFolder> own_folder_;
  std::filesystem::path folder_;
  Id machine_;
  std::uintmax_t written_since_trim_;
};

/// This process's.
CompileCache& compile_cache();

}  // namespace kevo::gpu
