// The commands that look after problems, the daemon and the machine.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/wording.hpp"
#include "evo/vocabulary/json_codec.hpp"

namespace kevo::cli {
namespace {

int report(const Invocation& invocation, const Json& result, const std::string& text) {
  invocation.json() ? print_json(result) : print(text);
  return exit_done;
}

std::string names_text(const Json& result) {
  const auto names = result["problems"].get<std::vector<std::string>>();
  return names.empty() ? "nothing: no problem has been added"
                       : fmt::format("{}", fmt::join(names, ", "));
}

std::string installed_benchmarks() {
  constexpr std::string_view prefix = "kevo-bench-";
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(programs_folder())) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix)) names.insert(name.substr(prefix.size()));
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

int add(const Invocation& invocation) {
  const Json added = Client().call("add", {{"problems", problem_arguments(invocation.words)},
                                           {"seeds", !invocation.has("no-seeds")}});
  std::string text;
  for (const Json& problem : added) {
    Rows rows{
        {"device", text_of(problem, "device")},
        {"reference", time_text(problem["reference_ms"])},
        {"to beat", text_of(problem, "baseline") + " at " + time_text(problem["baseline_ms"])}};
    append(rows, caveat_rows(problem));
    const std::string name = problem["problem"];
    text +=
        fmt::format("Added {}{}\n{}", name,
                    problem["state"] == "searching" ? "" : "; search with `kevo run " + name + '`',
                    table(rows, "  "));
  }
  return report(invocation, added, text);
}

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

int ping(const Invocation& invocation) {
  Client client;
  if (!client.connect_if_running()) {
    throw Error(fmt::format("no kevod listens at {}. Start one with `kevod`",
                            client.folders().socket().string()));
  }
  const Json daemon = client.call("ping", {});
  return report(invocation, daemon,
                fmt::format("kevod {} is ready, pid {}\n", text_of(daemon, "release"),
                            daemon["pid"].get<int>()));
}

int stop(const Invocation& invocation) {
  bool stopped = false;
  if (Client client; client.connect_if_running()) stopped = client.call("stop", {})["stopping"];
  return report(invocation, {{"stopped", stopped}},
                stopped ? "Stopped kevod\n" : "No kevod was running\n");
}

int devices(const Invocation& invocation) {
  Json request;
  if (!invocation.words.empty()) {
    if (!from_name<Target>(invocation.words[0])) throw UsageError("devices takes cuda or cpu");
    request["targets"] = invocation.words;
  }
  const Json found = Client().call("devices", request);
  Rows rows;
  for (const Json& device : found) {
    rows.push_back({text_of(device, "target"),
                    device["usable"]
                        ? fmt::format("{} ({}), {}", text_of(device, "device"),
                                      text_of(device, "architecture"), text_of(device, "compiler"))
                        : "not usable: " + text_of(device, "reason")});
  }
  report(invocation, found, table(rows));
  return invocation.words.empty() || found[0]["usable"] ? exit_done : exit_failed;
}

int bench(const Invocation& invocation) {
  std::vector<std::string> words = invocation.words;
  words[0] = programs_folder() / ("kevo-bench-" + words[0]);
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(arguments[0], arguments.data());

  if (errno != ENOENT)
    throw Error(fmt::format("cannot run {}: {}", words[0], std::strerror(errno)));
  throw UsageError(fmt::format("there is no benchmark '{}'; this build has: {}",
                               invocation.words[0], installed_benchmarks()));
}

}  // namespace kevo::cli
