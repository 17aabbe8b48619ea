#include "cli/archive/staging.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "util/error.hpp"
#include "util/synced_files.hpp"

namespace kevo::cli {

namespace fs = std::filesystem;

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

}  // namespace kevo::cli
