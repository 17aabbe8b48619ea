// The commands that start, stop and show the searches.
#include <fmt/format.h>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/wording.hpp"
#include "evo/vocabulary/json_codec.hpp"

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

int status(const Invocation& invocation) {
  const Json status = Client().call("status", {});
  std::string text;
  for (const Json& problem : status["problems"]) text += problem_report(problem) + '\n';
  if (text.empty()) text = "No problem has been added. Start with `kevo run PROBLEM`.\n\n";

  Rows rows = model_rows(status["models"]);
  std::string spent = fmt::format("${:.2f}", status["spent_usd"].get<double>());
  if (status["budget_usd"].is_number()) {
    spent += fmt::format(" of ${:.2f}", status["budget_usd"].get<double>());
  }
  rows.push_back({"spent", spent});
  rows.push_back({"kevod", status["mode"] == "service"
                               ? fmt::format("running, pid {}", status["pid"].get<int>())
                               : "on demand: it searches only during `kevo run`"});
  rows.push_back({"archive", text_of(status, "archive")});
  for (const Json& trouble : status["trouble"]) rows.push_back({"trouble", trouble});
  return report(invocation, status, text + table(rows));
}

}  // namespace kevo::cli
