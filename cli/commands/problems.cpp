// The commands that bring problems in.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/new_problem.hpp"
#include "cli/display/reports.hpp"
#include "cli/importer/importer.hpp"
#include "daemon/protocol/folders.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

std::optional<std::string> text_option(const Invocation& invocation, const std::string& option) {
  return invocation.has(option) ? std::optional(invocation.options.at(option)) : std::nullopt;
}

std::optional<Target> target_option(const Invocation& invocation) {
  return from_name<Target>(invocation.choice("target", {"cuda", "cpu"}));
}

bool has_import_options(const Invocation& invocation) {
  constexpr std::array options{"set", "memory", "target", "name", "output", "write-only"};
  return std::ranges::any_of(options, [&](const char* name) { return invocation.has(name); });
}

ImportOptions import_options(const Invocation& invocation) {
  if (has_import_options(invocation) && !std::ranges::all_of(invocation.words, is_module_file)) {
    throw UsageError("these options are for a PyTorch file; for a folder, edit its problem.toml");
  }
  if ((invocation.has("name") || invocation.has("output")) && invocation.words.size() > 1) {
    throw UsageError("--name and --output are for one file at a time");
  }
  return {.name = text_option(invocation, "name").value_or(""),
          .folder = text_option(invocation, "output").value_or(""),
          .target = target_option(invocation),
          .settings = text_option(invocation, "set"),
          .memory_gib = invocation.number("memory")};
}

std::string import_text(const Json& imported) {
  Rows rows{{"target", text_of(imported, "target") + ", " + text_of(imported, "precision")},
            {"judging takes", "about " + bytes_text(imported["memory_bytes"])}};
  for (const auto& [name, value] : imported["sizes"].items()) rows.push_back({name, value});
  for (const Json& file : imported["edited"]) rows.push_back({"edits kept", file});
  return fmt::format("{} {}\n{}", imported["written"] ? "Wrote" : "Using",
                     text_of(imported, "folder"), table(rows, "  "));
}

std::string added_text(const Json& problem) {
  const std::string name = problem["problem"];
  return fmt::format("Added {}{}\n{}", name,
                     problem["state"] == "searching" ? "" : "; search with `kevo run " + name + '`',
                     table(validation_rows(problem), "  "));
}

int add(const Invocation& invocation) {
  if (invocation.has("seeds") && invocation.has("no-seeds")) {
    throw UsageError("give --seeds or --no-seeds, not both");
  }
  const ImportOptions options = import_options(invocation);
  std::vector<std::string> words = invocation.words;
  Json imports = Json::array();
  for (std::string& word : words) {
    if (!is_module_file(word) || (is_part_of_problem(word) && !has_import_options(invocation))) {
      continue;
    }
    imports.push_back(import_module(word, options));
    word = imports.back()["folder"];
    parse_problem(read_problem_folder(word), word);
    if (!invocation.json()) print(import_text(imports.back()));
  }
  if (invocation.has("write-only")) return report(invocation, imports, "");

  Json request{{"problems", problem_arguments(words)}};
  if (invocation.has("seeds") || invocation.has("no-seeds")) {
    request["seeds"] = invocation.has("seeds");
  }
  const Json added = Client().call("add", request);
  std::string text;
  for (const Json& problem : added) text += added_text(problem);
  return report(invocation, added, text);
}

int start_new(const Invocation& invocation) {
  const std::string& folder = invocation.words[0];
  const Target target = target_option(invocation).value_or(Target::cuda);
  const Problem problem = write_new_problem(folder, target, invocation.has("baseline"));
  if (exists(locate_folders().built_in_problems() / problem.name)) {
    complain(
        fmt::format("kevo: warning: once added, it hides the built-in problem {}\n", problem.name));
  }
  std::vector<std::string> files;
  for (const auto& [name, content] : problem.files) files.push_back(name);
  return report(
      invocation,
      {{"problem", problem.name}, {"folder", folder}, {"target", target}, {"files", files}},
      fmt::format("Wrote {0}, which works as it is: {1}\nEdit it, then run `kevo add {0}`\n",
                  folder, fmt::join(files, ", ")));
}

}  // namespace

Option no_seeds_option() {
  return {"no-seeds", "", "start from the reference alone; remembered for the problem"};
}

std::vector<Command> problem_commands() {
  return {
      {.name = "new",
       .arguments = "NAME",
       .min_words = 1,
       .max_words = 1,
       .summary = "Write a working problem folder to edit",
       .example = "kevo new my_op --baseline",
       .options = {{"target", "TARGET", "cuda, the default, or cpu"},
                   {"baseline", "", "wrap a kernel that you have, and write no reference"}},
       .run = start_new},
      {.name = "add",
       .arguments = "PROBLEM...",
       .min_words = 1,
       .max_words = any_number,
       .summary = "Test problems and put them in the archive",
       .details = "Add a problem again after changing its folder. A PyTorch file with Model,\n"
                  "get_inputs and get_init_inputs is first imported into a folder, which\n"
                  "remembers the options below.",
       .example = "kevo add model.py --set batch_size=16",
       .options = {no_seeds_option(),
                   {"seeds", "", "start from the seeds again; undoes --no-seeds"},
                   {"set", "NAME=VALUE", "override a value at the file's top level", true},
                   {"memory", "GIB", "halve its sizes until judging takes no more than this"},
                   {"target", "TARGET", "cuda, the default, or cpu"},
                   {"name", "NAME", "the problem's name, in place of the file's"},
                   {"output,o", "DIR", "the folder to write, in place of ./NAME"},
                   {"write-only", "", "write the folder and do not add it; needs no GPU"}},
       .run = add},
  };
}

}  // namespace kevo::cli
