#include "daemon/requests/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/protocol/folders.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo {
namespace {

Error unknown_problem(const std::string& name, const std::set<std::string>& known) {
  const ProblemNames near = near_names(name, {known.begin(), known.end()});
  const std::string hint =
      near.empty()
          ? fmt::format("Give a folder with a problem.toml, or one of: {}", fmt::join(known, ", "))
          : fmt::format("Did you mean {}?", fmt::join(near, " or "));
  return Error{fmt::format("there is no problem called '{}'. {}", headline(name, 100), hint)};
}

}  // namespace

Application Catalogue::find(const Json& problem) const {
  if (problem.is_object()) {
    return {.problem = parse_problem(problem.at("files").get<Files>(),
                                     problem.at("folder").get<std::string>())};
  }
  const auto name = problem.get<std::string>();
  const auto added = journal_.problems().find(name);
  const bool is_added = added != journal_.problems().end();
  const ProblemNames built_ins = built_in_names();

  // A built-in is read afresh, as an upgrade may have changed it; the user's own hides it.
  if (std::ranges::count(built_ins, name) > 0 && (!is_added || added->second.record.built_in)) {
    const auto folder = built_ins_ / name;
    return {.problem = parse_problem(read_problem_folder(folder), folder.string()),
            .built_in = true};
  }
  if (is_added) return {.problem = *added->second.problem};

  std::set<std::string> known(built_ins.begin(), built_ins.end());
  for (const auto& [other, entry] : journal_.problems()) known.insert(other);
  throw unknown_problem(name, known);
}

const AddedProblem& Catalogue::added(const Json& problem) const {
  const bool is_added = problem.is_string() && journal_.problems().contains(problem);
  const std::string name = is_added ? problem.get<std::string>() : find(problem).problem.name;
  if (!journal_.problems().contains(name)) {
    const std::string word = problem.is_string() ? problem : problem.at("folder");
    throw Error(fmt::format("{} has not been added. Start with `kevo run {}`", name, word));
  }
  return journal_.added(name);
}

ProblemNames Catalogue::built_in_names() const {
  ProblemNames names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(built_ins_, missing)) {
    if (exists(entry.path() / "problem.toml")) names.push_back(entry.path().filename());
  }
  return names;
}

}  // namespace kevo
