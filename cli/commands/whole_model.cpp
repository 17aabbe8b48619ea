// What follows a search on a captured model. The work is done by python/kevo.
#include <cstdlib>

#include "cli/commands/commands.hpp"
#include "cli/importer/importer.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

/// Null if the option is not given.
Json listed_option(const Invocation& invocation, const std::string& option) {
  const std::optional<std::string> text = invocation.text(option);
  if (!text) return nullptr;
  Json words = Json::array();
  for (const std::string_view word : split(*text, ',')) words.push_back(std::string(trim(word)));
  return words;
}

/// The module asks this very program for the champions.
Json run_on_work(const std::string& module, const Invocation& invocation, Json request) {
  setenv("KEVO_PROGRAM", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
  request["work"] = invocation.words.at(0);
  return run_importer(module, request);
}

int compare_models(const Invocation& invocation) {
  const std::optional<std::size_t> rounds = invocation.whole_number("rounds");
  const Json answer = run_on_work(
      "comparing.command", invocation,
      {{"modes", listed_option(invocation, "modes")}, {"rounds", rounds ? Json(*rounds) : Json()}});
  return finish(invocation, answer.at("report"), answer.at("text").get<std::string>());
}

int write_wheel(const Invocation& invocation) {
  const bool all = invocation.text("only") == "all";
  const Json answer =
      run_on_work("patching.wheel", invocation,
                  {{"folder", invocation.output("DIR")},
                   {"name", invocation.text("name").value_or("")},
                   {"regions", all ? Json("all") : listed_option(invocation, "only")}});
  Rows rows;
  add_row(rows, "regions", joined(answer.at("regions").get<std::vector<std::string>>()));
  add_row(rows, "use with",
          fmt::format("import {0}; {0}.patch(model)", answer.at("package").get<std::string>()));
  return finish(
      invocation, answer,
      fmt::format("Wrote {}\n", answer.at("file").get<std::string>()) + table(rows, "  "));
}

}  // namespace

Commands whole_model_commands() {
  return {
      {.usage = "compare DIR",
       .summary = "Compare a captured model, patched, with the original",
       .details = "DIR is the folder that `kevo capture` wrote. The model runs on new inputs. A "
                  "region that makes it slower or less accurate is left out of later patches.",
       .example = "kevo compare work --modes eager",
       .options = {{"modes", "LIST", "some of eager, compile, graphs and compile+graphs", true},
                   {"rounds", "N", "how often each model is timed; 15 by default"}},
       .run = compare_models},
      {.usage = "wheel DIR -o DIR",
       .summary = "Write a captured model's patch as a wheel that needs no kevo",
       .details = "The wheel has the built kernels of the regions that kevo.patch would use, and "
                  "none of the model's weights.",
       .example = "kevo wheel work -o dist --name fast_llama",
       .options = {{"output,o", "DIR", "the folder for the wheel"},
                   {"name", "NAME", "the package's name; by default from the model's class"},
                   {"only", "all|LIST", "these regions, whatever a comparison found", true}},
       .run = write_wheel},
  };
}

}  // namespace kevo::cli
