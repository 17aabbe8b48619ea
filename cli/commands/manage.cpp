// The commands that pause and resume the searches.
#include <fmt/format.h>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

std::string names_text(const Json& result) {
  const auto names = result["problems"].get<std::vector<std::string>>();
  return names.empty() ? "nothing: no problem has been added"
                       : fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

int pause(const Invocation& invocation) {
  const Json result = Client().call("pause", {{"problems", problem_arguments(invocation.words)}});
  return report(invocation, result, fmt::format("Paused {}\n", names_text(result)));
}

int resume(const Invocation& invocation) {
  const Json result = Client().call("resume", {{"problems", problem_arguments(invocation.words)}});
  return report(
      invocation, result,
      fmt::format("Resumed {}{}\n", names_text(result),
                  result["mode"] == "service" ? "" : "; `kevo run` or kevod will search"));
}

}  // namespace kevo::cli
