#include "cli/importer/work_folder.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "daemon/protocol/json_text.hpp"
#include "evo/problem/problem_files.hpp"
#include "util/error.hpp"
#include "util/files.hpp"

namespace kevo::cli {
namespace {

std::filesystem::path manifest_in(const std::filesystem::path& folder) {
  return folder / "capture.json";
}

}  // namespace

bool is_work_folder(const std::string& folder) {
  std::error_code unreadable;
  return !folder.empty() && exists(manifest_in(folder), unreadable) &&
         !exists(std::filesystem::path(folder) / "problem.toml", unreadable);
}

std::vector<std::string> problem_folders(const std::string& work_folder) {
  const std::filesystem::path file = manifest_in(work_folder);
  const Json manifest = parse_json(plain_text(read_file(file)), /*throws=*/false);
  std::vector<std::string> folders;
  try {
    for (const Json& region : manifest.at("regions")) {
      for (const char* pass : {"forward", "backward"}) {
        if (region.at(pass).is_null()) continue;
        const auto folder = file.parent_path() / region.at(pass).at("problem").get<std::string>();
        if (exists(folder)) folders.push_back(folder.string());
      }
    }
  } catch (const Json::exception&) {
    throw Error(fmt::format("{} is not as kevo wrote it; capture the model again", file.string()));
  }
  if (folders.empty()) {
    throw Error(fmt::format("{} has none of its problems; capture the model again", work_folder));
  }
  return folders;
}

}  // namespace kevo::cli
