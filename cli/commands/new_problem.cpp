#include "cli/commands/new_problem.hpp"

#include <fmt/format.h>

#include "daemon/protocol/folders.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

std::string last_part(const fs::path& folder) {
  const fs::path whole = fs::absolute(folder).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

Problem named(Files files, const std::string& name) try {
  std::string& settings = files["problem.toml"];
  settings = replace_all(settings, "name = \"template\"", fmt::format("name = '{}'", name));
  return parse_problem(std::move(files), name);
} catch (const Error&) {
  throw Error(
      fmt::format("'{}' cannot name a problem; use up to 64 letters, digits, '_' and '-', a "
                  "letter first, and no C++ keyword",
                  name));
}

}  // namespace

Problem write_new_problem(const fs::path& folder, Target target, bool wraps_baseline) {
  const std::string kind = fmt::format("{}{}", name_of(target), wraps_baseline ? "_baseline" : "");
  const Files files = read_problem_folder(locate_folders().data() / "templates" / kind);
  Problem problem = named(files, folder.empty() ? "" : last_part(folder));
  std::error_code unreadable;
  if (fs::exists(folder, unreadable) &&
      !(fs::is_directory(folder, unreadable) && fs::is_empty(folder, unreadable))) {
    throw Error(fmt::format("{} exists already; choose another name", folder.string()));
  }
  write_files(folder, problem.files);
  return problem;
}

}  // namespace kevo::cli
