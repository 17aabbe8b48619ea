// Runs a survey's Python on many files, and counts those that become valid problems.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/importer/importer.hpp"
#include "cli/importer/work_folder.hpp"
#include "daemon/bench/bench_program.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "tests/benchmarks/import/module_files.hpp"
#include "util/error.hpp"
#include "util/files.hpp"

namespace kevo::bench {

/// Empty if its problems are valid.
inline std::string refusal_of(const Json& outcome) try {
  if (outcome.contains("reason")) return outcome["reason"];
  const std::string folder = outcome["folder"];
  for (const std::string& problem :
       cli::is_work_folder(folder) ? cli::problem_folders(folder) : std::vector{folder}) {
    parse_problem(read_problem_folder(problem), "");
  }
  return "";
} catch (const Error& error) {
  return error.what();
}

/// `script` has survey.py, which may add a `note` to each outcome. `done` is a word such as
/// "imported".
inline void survey(const Options& options, const std::vector<std::string>& files,
                   const Files& script, const std::string& done) {
  const ScratchFolder scratch;
  const Json outcomes =
      cli::run_importer("survey", {{"files", files}, {"folder", scratch.path().string()}}, script);
  std::map<std::string, std::string> refused;
  std::map<std::string, std::string> notes;
  for (const std::string& file : files) {
    if (const auto reason = refusal_of(outcomes.at(file)); !reason.empty()) refused[file] = reason;
    if (outcomes.at(file).contains("note"))
      notes[file] = outcomes.at(file).at("note").get<std::string>();
  }
  const std::size_t count = files.size() - refused.size();
  if (options.json) {
    const Json result{
        {"files", files.size()}, {done, count}, {"refused", refused}, {"notes", notes}};
    fmt::print("{}\n", to_text(result, 2));
    return;
  }
  for (const auto& [file, note] : notes) fmt::print("{}: {}\n", file, note);
  fmt::print("{} of {} files are {}\n", count, files.size(), done);
  for (const auto& [file, reason] : refused) fmt::print("{}: {}\n", file, reason);
}

}  // namespace kevo::bench
