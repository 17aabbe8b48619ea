#include "cli/archive/restore.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "cli/archive/staging.hpp"
#include "cli/client/client.hpp"
#include "util/synced_files.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

/// So that a service still has its files after root has restored them.
void give_to_owner_of(const fs::path& folder, const fs::path& path) {
  struct stat owner{};
  if (geteuid() != 0 || stat(folder.c_str(), &owner) != 0) return;
  if (lchown(path.c_str(), owner.st_uid, owner.st_gid) != 0) {
    throw_system_error("cannot hand over " + path.string());
  }
  if (!fs::is_directory(fs::symlink_status(path))) return;
  for (const auto& entry : fs::directory_iterator(path)) give_to_owner_of(folder, entry.path());
}

/// By a kevod of its own, whose home is `home`.
api::ArchiveCheck verify_copy(const fs::path& home, const fs::path& backup) {
  setenv("KEVO_HOME", home.c_str(), 1);
  std::string fault;
  try {
    api::ArchiveCheck found = Client().call(api::verify);
    if (found.damage == 0) return found;
    fault = found.faults.at(0);
  } catch (const Error& error) {
    fault = replace_all(error.what(), (home / "archive").string(), backup.string());
  }
  throw Error(
      fmt::format("{} cannot be used, and nothing was changed: {}", backup.string(), fault));
}

fs::path name_for_replaced(const Folders& folders) {
  const std::string stem = fmt::format("{}.before-{:%Y%m%d-%H%M%S}", folders.archive().string(),
                                       local_time(wall_time()));
  fs::path name = stem;
  for (int count = 2; fs::exists(name); ++count) name = fmt::format("{}-{}", stem, count);
  return name;
}

/// In one step where the file system can, since a kevod that found no archive would start anew.
void put_in_place(const fs::path& copy, const fs::path& archive, const fs::path& replaced) {
  publish(copy, replaced);
  if (renameat2(AT_FDCWD, replaced.c_str(), AT_FDCWD, archive.c_str(), RENAME_EXCHANGE) != 0) {
    fs::rename(replaced, copy);
    fs::rename(archive, replaced);
    fs::rename(copy, archive);
  }
  flush_to_disk(archive.parent_path());
}

}  // namespace

Restored restore_archive(fs::path backup) {
  if (fs::exists(backup / "archive/FORMAT")) backup /= "archive";
  if (!fs::exists(backup / "FORMAT")) {
    throw Error(
        backup.string() +
        " is not a backup. Give a folder that `kevo backup` made; a bundle is for `kevo merge`");
  }
  const Folders folders = locate_folders();
  const Descriptor lock = folders.try_lock();
  if (!lock)
    throw Error("a kevod is using the archive. End it with `kevo stop`, and restore again");
  give_to_owner_of(folders.state, folders.lock());
  const Temporary home(folders.state / "restoring");
  fs::remove_all(home.path());
  fs::create_directory(home.path());
  const fs::path copy = home.path() / "archive";
  copy_whole(backup, copy);

  Restored result{verify_copy(home.path(), backup), folders.archive()};
  give_to_owner_of(folders.state, copy);
  if (fs::exists(folders.archive())) {
    result.replaced = name_for_replaced(folders);
    put_in_place(copy, folders.archive(), *result.replaced);
  } else {
    publish(copy, folders.archive());
  }
  return result;
}

}  // namespace kevo::cli
