// The requests that copy, check and repair the archive.
#include <fmt/format.h>

#include <cstdlib>

#include "daemon/requests/handlers.hpp"
#include "util/descriptor.hpp"

namespace kevo::requests {
namespace {

namespace fs = std::filesystem;

constexpr const char* staging_prefix = "transit-";

std::int64_t bytes_in(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::error_code gone;
    const std::uintmax_t size = entry.file_size(gone);
    if (!gone) bytes += size;
  }
  return static_cast<std::int64_t>(bytes);
}

void compact(Backend& backend, const CallerOf<api::Compaction>& caller, std::int64_t repaired) {
  backend.in_background(caller, [&backend, caller, repaired](const auto& stop) {
    const std::int64_t before = bytes_in(backend.folders.archive());
    backend.store().compact(stop);
    return caller.answering({before, bytes_in(backend.folders.archive()), repaired});
  });
}

}  // namespace

api::StagingFolder staging_folder(Backend& backend, const api::NoMembers& /*request*/) {
  const fs::path& state = backend.folders.state;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(state, ignored)) {
    if (entry.path().filename().string().starts_with(staging_prefix) &&
        entry.last_write_time(ignored) < fs::file_time_type::clock::now() - std::chrono::days(1)) {
      fs::remove_all(entry.path(), ignored);
    }
  }
  std::string name = (state / staging_prefix).string() + "XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_system_error("cannot write in " + state.string());
  return {name};
}

fs::path staged_path(Backend& backend, const api::FileRequest& request) {
  fs::path path = request.path;
  const fs::path folder = path.parent_path();
  if (folder.parent_path() / "" != backend.folders.state / "" ||
      !folder.filename().string().starts_with(staging_prefix) || path.filename() == "..") {
    throw Error("the path must be in a folder that the request `transit` gave");
  }
  return path;
}

void backup(Backend& backend, const api::FileRequest& request,
            const CallerOf<api::Backup>& caller) {
  const fs::path folder = staged_path(backend, request);
  backend.in_background(caller, [&archive = backend.archive(), caller, folder](const auto&) {
    archive.database().verify_checksums();
    archive.database().checkpoint(folder);
    return caller.answering({bytes_in(folder)});
  });
}

void verify(Backend& backend, const api::NoMembers& /*request*/,
            const CallerOf<api::ArchiveCheck>& caller) {
  backend.in_background(caller, [&archive = backend.archive(), caller](const auto& stop) {
    const IntegrityReport found = check_integrity(archive, stop);
    return caller.answering({{found.kernels, found.ideas, found.replies},
                             found.clean(),
                             found.judgements,
                             found.damage,
                             std::ssize(found.repairs),
                             found.faults});
  });
}

void gc(Backend& backend, const api::NoMembers& /*request*/,
        const CallerOf<api::Compaction>& caller) {
  backend.in_background(caller, [&backend, caller](const auto& stop) -> Task {
    IntegrityReport found = check_integrity(backend.archive(), stop);
    if (found.damage > 0) {
      throw Error(
          fmt::format("the archive is damaged, so gc leaves it alone: {}. See `kevo verify`",
                      found.faults.front()));
    }
    return [&backend, caller, repairs = std::move(found.repairs)] {
      compact(backend, caller, backend.store().repair(repairs));
    };
  });
}

}  // namespace kevo::requests
