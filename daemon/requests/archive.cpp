// The requests that look after the archive.
#include <fmt/format.h>

#include "daemon/requests/bundles.hpp"
#include "daemon/requests/chores.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

namespace fs = std::filesystem;

std::uintmax_t bytes_in(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::error_code gone;
    const std::uintmax_t size = entry.file_size(gone);
    if (!gone) bytes += size;
  }
  return bytes;
}

Json transit(Context& context, const Json& /*request*/) {
  return {{"folder", new_transit_folder(context.folders).string()}};
}

void backup(Context& context, const Json& request, const Caller& caller) {
  const fs::path folder = path_in_transit(context.folders, request);
  start_chore(context, caller, [&archive = context.archive(), caller, folder](const auto&) -> Task {
    archive.database().verify_checksums();
    archive.database().checkpoint(folder);
    return [caller, bytes = bytes_in(folder)] { caller.answer({{"bytes", bytes}}); };
  });
}

void verify(Context& context, const Json& /*request*/, const Caller& caller) {
  start_chore(context, caller, [&archive = context.archive(), caller](const auto& stop) -> Task {
    const Audit found = audit(archive, stop);
    const Json view{{"ok", found.clean()},    {"kernels", found.kernels},
                    {"ideas", found.ideas},   {"replies", found.replies},
                    {"damage", found.damage}, {"judgements", found.judgements},
                    {"faults", found.faults}, {"mendable", found.mends.size()}};
    return [caller, view] { caller.answer(view); };
  });
}

void compact(Context& context, const Caller& caller, std::int64_t mended) {
  start_chore(context, caller, [&context, caller, mended](const auto& stop) -> Task {
    const std::uintmax_t before = bytes_in(context.folders.archive());
    context.journal().compact(stop);
    return [caller, mended, before, after = bytes_in(context.folders.archive())] {
      caller.answer({{"bytes_before", before}, {"bytes", after}, {"mended", mended}});
    };
  });
}

void gc(Context& context, const Json& /*request*/, const Caller& caller) {
  start_chore(context, caller, [&context, caller](const auto& stop) -> Task {
    Audit found = audit(context.archive(), stop);
    if (found.damage > 0) {
      throw Error(
          fmt::format("the archive is damaged, so gc leaves it alone: {}. See `kevo verify`",
                      found.faults.front()));
    }
    return [&context, caller, mends = std::move(found.mends)] {
      compact(context, caller, context.journal().mend(mends));
    };
  });
}

}  // namespace

Handlers archive_handlers() {
  return {{"transit", at_once<transit>},
          {"backup", backup},
          {"verify", verify},
          {"gc", gc},
          {"bundle", bundle},
          {"merge", merge}};
}

}  // namespace kevo::requests
