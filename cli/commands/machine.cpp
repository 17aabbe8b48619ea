// The commands that look after the daemon and the machine.
#include <unistd.h>
#include <set>

#include "cli/commands/commands.hpp"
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
  const api::DaemonState daemon = client.call(api::ping);
  return finish(invocation, daemon,
                fmt::format("kevod {} is ready, pid {}\n", daemon.release, daemon.pid));
}

int stop(const Invocation& invocation) {
  bool stopped = false;
  if (Client client; client.connect_if_running()) stopped = client.call(api::stop).stopping;
  return finish(invocation, {{"stopped", stopped}},
                stopped ? "Stopped kevod\n" : "No kevod was running\n");
}

int devices(const Invocation& invocation) {
  api::DevicesRequest request;
  for (const std::string& word : invocation.words) {
    const auto target = from_name<Target>(word);
    if (!target) throw UsageError("devices takes cuda or cpu");
    request.targets = {*target};
  }
  const auto found = call(api::devices, request);
  Rows rows;
  for (const auto& [where, usable, reason] : found) {
    add_row(rows, std::string(name_of(where.target)),
            usable ? fmt::format("{} ({}), {}", where.device, where.architecture, where.compiler)
                   : "not usable: " + reason);
  }
  return finish(invocation, found, table(rows), invocation.words.empty() || found.at(0).usable);
}

int doctor(const Invocation& invocation) {
  std::vector<api::Finding> found;
  try {
    found = call(api::doctor);
  } catch (const Error& error) {  // a kevod that cannot start, as with a bad kevo.toml
    found = {{"kevod", api::Grade::failed, error.what()}};
  }
  Rows rows;
  for (const auto& [check, outcome, detail] : found)
    rows.push_back({std::string(name_of(outcome)), check, detail});
  return finish(invocation, found, table(rows),
                std::ranges::count(found, api::Grade::failed, &api::Finding::outcome) == 0);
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

Commands machine_commands() {
  return {
      {.usage = "devices [cuda|cpu]",
       .summary = "Show what this machine can judge on",
       .details = "With a target, the exit status is 0 only if that one is usable.",
       .example = "kevo devices cuda",
       .run = devices},
      {.usage = "doctor",
       .summary = "Check this machine and the models, and say how to fix what is wrong",
       .details = "It judges a small kernel on each target, and asks each model's server for its "
                  "list of models, which costs nothing. The exit status is 1 if a check failed.",
       .example = "kevo doctor",
       .run = doctor},
      {.usage = "ping",
       .summary = "Exit with 0 if kevod is ready",
       .example = "kevo ping",
       .run = ping},
      {.usage = "stop",
       .summary = "End kevod, and wait until it has closed the archive",
       .example = "kevo stop",
       .run = stop},
      {.usage = "bench NAME [ARGUMENT...]",
       .summary = "Run a benchmark",
       .details = "`kevo bench kernels` verifies and times the kernels that ship with kevo, on "
                  "this GPU. A build with the tests has more benchmarks, for kevo's developers.",
       .example = "kevo bench kernels softmax",
       .run = bench,
       .verbatim = true},
  };
}

}  // namespace kevo::cli
