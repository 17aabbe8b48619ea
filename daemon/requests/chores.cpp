#include "daemon/requests/chores.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void start_chore(Context& context, const Caller& caller, Chore chore) {
  const auto job = [caller, chore = std::move(chore),
                    stop = context.journal().chores_stop()]() -> Task {
    try {
      return [caller, rest = chore(stop)] {
        try {
          rest();
        } catch (const std::exception& error) {
          caller.refuse(error.what());
        }
      };
    } catch (const std::exception& error) {
      return [caller, reason = std::string(error.what())] { caller.refuse(reason); };
    }
  };
  context.in_background(job);
}

fs::path new_transit_folder(const Folders& folders) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folders.state, ignored)) {
    if (entry.path().filename().string().starts_with("transit-") &&
        entry.last_write_time(ignored) < fs::file_time_type::clock::now() - 24h) {
      fs::remove_all(entry.path(), ignored);
    }
  }
  std::string name = folders.state / "transit-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Error(
        fmt::format("cannot write in {}: {}", folders.state.string(), std::strerror(errno)));
  }
  return name;
}

fs::path path_in_transit(const Folders& folders, const Json& request) {
  fs::path path = request.at("path").get<std::string>();
  const fs::path folder = path.parent_path();
  if (folder.parent_path() / "" != folders.state / "" ||
      !folder.filename().string().starts_with("transit-") || path.filename() == "..") {
    throw Error("the path must be in a folder that the request `transit` gave");
  }
  return path;
}

}  // namespace kevo::requests
