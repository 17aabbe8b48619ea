// The commands that bring in kernels, ideas and replies from outside.
#include <fmt/format.h>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

Json kernel_request(const Invocation& invocation) {
  return {{"problem", problem_argument(invocation.words[0])},
          {"source", file_argument(invocation.words[1])}};
}

}  // namespace

int check(const Invocation& invocation) {
  const Json result = Client().call("check", kernel_request(invocation));
  const bool ok = result["verdict"] == "ok";
  Rows rows{{"verdict", styled(ok ? Style::good : Style::bad, text_of(result, "verdict"))}};
  append(rows, ok ? figure_rows(result) : Rows{{"reason", text_of(result, "reason")}});
  rows.push_back({"device", text_of(result, "device")});
  append(rows, measurement_rows(result["measurement"]));
  append(rows, evidence_rows(result));
  append(rows, caveat_rows(result));
  invocation.json() ? print_json(result) : print(table(rows));
  return ok ? exit_done : exit_failed;
}

int submit(const Invocation& invocation) {
  Json request = kernel_request(invocation);
  if (invocation.has("idea")) request["idea"] = invocation.options.at("idea");
  const Json result = Client().call("submit", request);
  std::string text = "Queued " + text_of(result, "id");
  if (result["state"] != "searching") {
    text += fmt::format("; `kevo run {}` will judge it", text_of(result, "problem"));
  }
  invocation.json() ? print_json(result) : print(text + '\n');
  return exit_done;
}

int suggest(const Invocation& invocation) {
  const Json result = Client().call("suggest", {{"problem", problem_argument(invocation.words[0])},
                                                {"idea", invocation.words[1]}});
  const std::string text =
      fmt::format("The idea {} is first in line{}\n", text_of(result, "id"),
                  result["has_model"] ? "" : ", and waits for a model to be configured");
  invocation.json() ? print_json(result) : print(text);
  return exit_done;
}

int ask(const Invocation& invocation) {
  const Json prompts = Client().call("ask", {{"problems", problem_arguments(invocation.words)}});
  Rows rows{{"ID", "KIND", "PROBLEM", "MODEL"}};
  for (const Json& prompt : prompts) {
    rows.push_back({short_id(prompt["id"]), text_of(prompt, "kind"), text_of(prompt, "problem"),
                    text_of(prompt, "model")});
  }
  const std::string text =
      prompts.empty()
          ? "No prompt is waiting. `kevo run` makes them for a model with api = \"exchange\".\n"
          : table(rows) + "\nRead one with `kevo show ID`, and answer with `kevo tell ID FILE`.\n";
  invocation.json() ? print_json(prompts) : print(text);
  return exit_done;
}

int tell(const Invocation& invocation) {
  const Json result = Client().call(
      "tell", {{"id", invocation.words[0]}, {"reply", file_argument(invocation.words[1])}});
  std::string text;
  for (const Json& kernel : result["kernels"]) {
    text += fmt::format("Queued the kernel {}\n", short_id(kernel));
  }
  for (const Json& prompt : result["prompts"]) {
    text +=
        fmt::format("Opened the {} prompt {}\n", text_of(prompt, "kind"), short_id(prompt["id"]));
  }
  if (text.empty()) text = "The reply is archived, but it held no new idea or usable code\n";
  invocation.json() ? print_json(result) : print(text);
  return exit_done;
}

}  // namespace kevo::cli
