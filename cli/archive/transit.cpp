#include "cli/archive/transit.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/synced_files.hpp"

namespace kevo::cli {

namespace fs = std::filesystem;

Temporary::~Temporary() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Temporary transit_folder(Client& client) {
  return Temporary(client.call("transit", {})["folder"].get<std::string>());
}

void copy_whole(const fs::path& from, const fs::path& to) {
  const Temporary draft(fmt::format("{}.{}.draft", to.string(), getpid()));
  std::error_code failure;
  fs::copy(from, draft.path(), fs::copy_options::recursive, failure);
  if (failure) throw Error(fmt::format("cannot write {}: {}", to.string(), failure.message()));
  publish(draft.path(), to);
}

}  // namespace kevo::cli
