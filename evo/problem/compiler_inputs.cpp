#include "evo/problem/compiler_inputs.hpp"

#include <fmt/format.h>

#include <deque>

#include "evo/problem/problem_files.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_outside_bytes = 64U << 20U;

/// The file that a line includes, or that a macro names for a later `#include`; empty if none.
std::string_view file_named_in(std::string_view line) {
  if (!trim(line).starts_with('#')) return {};
  const std::size_t open = line.find_first_of("\"<");
  const std::size_t close = line.find_first_of("\">", open + 1);
  if (open == std::string_view::npos || close == std::string_view::npos) return {};
  const std::string_view directive = line.substr(0, open);
  const std::string_view name = line.substr(open + 1, close - open - 1);
  const bool is_header = contains(name, ".h") || contains(name, ".cuh") || contains(name, ".in");
  return contains(directive, "include") || (mentions(directive, "define") && is_header) ? name : "";
}

/// "/x" for "-I/x", and "x.h" for `-DCONFIG="x.h"`. Empty for a library or any other option.
std::string path_in_flag(std::string_view flag) {
  for (const std::string_view option : {"-I", "-isystem", "-iquote", "-idirafter", "-include"}) {
    if (flag.starts_with(option)) return std::string(trim(flag.substr(option.size())));
  }
  if (flag.starts_with('-')) flag = contains(flag, "=") ? flag.substr(flag.find('=') + 1) : "";
  if (flag.starts_with('"') || flag.starts_with('<')) flag = flag.substr(1, flag.size() - 2);
  return flag.ends_with(".a") || contains(flag, ".so") ? "" : std::string(flag);
}

class IncludeWalk {
 public:
  IncludeWalk(const Problem& problem, const BaselineSettings& baseline,
              const std::set<std::string>& counted)
      : problem_(problem), baseline_(baseline), counted_(counted) {}

  std::string run() {
    std::vector<std::string> names = baseline_.includes;
    for (const std::string& flag : baseline_.flags) names.push_back(path_in_flag(flag));
    for (const fs::path name : names) {
      if (name.is_absolute() && fs::is_directory(name, unreadable_)) folders_.push_back(name);
    }
    for (const std::string& name : names) follow(name, {});
    for (const std::string& source : baseline_.sources) take_inside(source);
    take_inside(problem_.source_of(baseline_));
    take_inside("inputs.cpp");
    for (; !unread_.empty(); unread_.pop_front()) {
      const auto& [folder, text] = unread_.front();
      for (const std::string_view line : split(text, '\n')) follow(file_named_in(line), folder);
    }
    return hashes_;
  }

  const std::set<fs::path>& seen() const { return seen_; }

 private:
  /// Takes every file that `name` may mean, since one may lead to the next by `#include_next`.
  void follow(const fs::path& name, const fs::path& beside) {
    if (name.empty()) return;
    for (const auto& [inside, text] : problem_.files) {
      if (name.is_relative() && fs::path(inside).filename() == name.filename()) take_inside(inside);
    }
    take_outside(beside / name);
    for (const fs::path& folder : folders_) take_outside(folder / name);
  }

  void take_inside(const std::string& name) {
    if (!problem_.files.contains(name) || !seen_.insert(name).second) return;
    if (!counted_.contains(name)) hashes_ += id_of({name, problem_.files.at(name)});
    unread_.emplace_back("", problem_.files.at(name));
  }

  void take_outside(const fs::path& path) {
    if (path.is_relative() || !fs::is_regular_file(path, unreadable_)) return;
    if (!seen_.insert(fs::canonical(path)).second) return;
    bytes_ += fs::file_size(path);
    if (bytes_ > max_outside_bytes) {
      throw Error(fmt::format(
          "with {}, the baseline reads over {} MiB from outside its folder; link it as a library",
          path.string(), max_outside_bytes >> 20U));
    }
    unread_.emplace_back(path.parent_path(), plain_text(read_file(path)));
    hashes_ += id_of({path.filename().string(), unread_.back().second});
  }

  const Problem& problem_;
  const BaselineSettings& baseline_;
  const std::set<std::string>& counted_;
  std::vector<fs::path> folders_;  ///< Outside the problem's, where the compiler looks for headers.
  std::set<fs::path> seen_;
  std::deque<std::pair<fs::path, std::string>> unread_;  ///< Each text after its outside folder.
  std::uintmax_t bytes_ = 0;
  std::string hashes_;
  std::error_code unreadable_;  ///< What cannot be found here is the compiler's to report.
};

}  // namespace

std::string hash_further_inputs(const Problem& problem, const BaselineSettings& baseline,
                                const std::set<std::string>& counted) {
  return IncludeWalk(problem, baseline, counted).run();
}

std::vector<std::string> inside_inputs(const Problem& problem, const BaselineSettings& baseline) {
  const std::set<std::string> none;
  IncludeWalk walk(problem, baseline, none);
  walk.run();
  std::vector<std::string> names;
  for (const fs::path& path : walk.seen()) {
    if (path.is_relative()) names.push_back(path);
  }
  return names;
}

}  // namespace kevo
