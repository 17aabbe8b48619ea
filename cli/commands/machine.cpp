// The commands that look after the daemon and the machine.
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/process.hpp"

namespace kevo::cli {
namespace {

std::string installed_benchmarks() {
  constexpr std::string_view prefix = "kevo-bench-";
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(programs_folder())) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix)) names.insert(name.substr(prefix.size()));
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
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

/// A kevod that cannot start, as with a bad kevo.toml, is itself the finding.
Json findings() try { return Client().call("doctor", {}); } catch (const Error& error) {
  return Json::array({{{"check", "kevod"}, {"outcome", "failed"}, {"detail", error.what()}}});
}

int doctor(const Invocation& invocation) {
  const Json found = findings();
  Rows rows;
  bool sound = true;
  for (const Json& finding : found) {
    rows.push_back({finding["outcome"], finding["check"], finding["detail"]});
    sound = sound && finding["outcome"] != "failed";
  }
  report(invocation, found, table(rows));
  return sound ? exit_done : exit_failed;
}

int bench(const Invocation& invocation) {
  std::vector<std::string> words = invocation.words;
  words[0] = programs_folder() / ("kevo-bench-" + words[0]);
  execv(words[0].c_str(), c_strings(words).data());

  if (errno != ENOENT) throw_system_error("cannot run " + words[0]);
  throw UsageError(
      fmt::format("there is no benchmark '{}'; there is: {}. The developers' benchmarks are built "
                  "with the tests",
                  invocation.words[0], installed_benchmarks()));
}

}  // namespace

std::vector<Command> machine_commands() {
  return {
      {.name = "devices",
       .arguments = "[cuda|cpu]",
       .max_words = 1,
       .summary = "Show what this machine can judge on",
       .details = "With a target, the exit status is 0 only if that one is usable.",
       .example = "kevo devices cuda",
       .run = devices},
      {.name = "doctor",
       .summary = "Check this machine and the models, and say how to mend what is wrong",
       .details = "It judges a small kernel on each target, and asks each model's server for its "
                  "list of models, which costs nothing. The exit status is 1 if a check failed.",
       .example = "kevo doctor",
       .run = doctor},
      {.name = "ping",
       .summary = "Exit with 0 if kevod is ready",
       .example = "kevo ping",
       .run = ping},
      {.name = "stop",
       .summary = "End kevod, and wait until it has let go of the archive",
       .example = "kevo stop",
       .run = stop},
      {.name = "bench",
       .arguments = "NAME [ARGUMENT...]",
       .min_words = 1,
       .max_words = any_number,
       .summary = "Run a benchmark",
       .details = "`kevo bench kernels` verifies and times the kernels that ship with kevo, on "
                  "this GPU. A build with the tests has more benchmarks, for kevo's developers.",
       .example = "kevo bench kernels softmax",
       .run = bench,
       .verbatim = true},
  };
}

}  // namespace kevo::cli
