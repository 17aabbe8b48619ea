// Puts a verified copy of a backup in the archive's place, and keeps what was there beside it. The
// present archive is never opened, so it may be damaged.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "cli/commands/commands.hpp"
#include "cli/commands/user_files.hpp"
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
    api::ArchiveCheck found = call(api::verify);
    if (found.damage == 0) return found;
    fault = found.faults.at(0);
  } catch (const Error& error) {
    fault = replace_all(error.what(), (home / "archive").string(), backup.string());
  }
  throw Error(
      fmt::format("{} cannot be used, and nothing was changed: {}", backup.string(), fault));
}

fs::path name_for_replaced(const Folders& folders) {
  const std::string stem =
      folders.archive().string() + date_text(wall_time(), ".before-%Y%m%d-%H%M%S");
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

int restore(const Invocation& invocation) {
  fs::path backup = invocation.words[0];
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

  const api::ArchiveCheck check = verify_copy(home.path(), backup);
  std::string text = fmt::format("Restored {}\n", contents_text(check));
  give_to_owner_of(folders.state, copy);
  std::optional<std::string> replaced;
  if (fs::exists(folders.archive())) {
    replaced = name_for_replaced(folders);
    put_in_place(copy, folders.archive(), *replaced);
    text += "The archive that was there is now " + *replaced + '\n';
  } else {
    publish(copy, folders.archive());
  }
  if (fs::exists(folders.spending())) text += "What has been spent stays spent\n";
  if (check.repairable > 0) text += "Its indexes have faults, which `kevo gc` repairs\n";
  Json result = check;
  result.update({{"archive", folders.archive().string()}, {"replaced", replaced}});
  return finish(invocation, result, text);
}

}  // namespace kevo::cli
