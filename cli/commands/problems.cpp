// The commands that bring problems in.
#include "cli/commands/commands.hpp"
#include "cli/importer/importer.hpp"
#include "cli/importer/work_folder.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

bool has_import_options(const Invocation& invocation) {
  constexpr std::array options{"set",    "memory",     "dtype",   "target", "name",
                               "output", "write-only", "dynamic", "case"};
  return std::ranges::any_of(options, [&](const char* name) { return invocation.has(name); });
}

ImportOptions import_options(const Invocation& invocation) {
  if (has_import_options(invocation) && !std::ranges::all_of(invocation.words, is_importable)) {
    throw UsageError(
        "these options are for what kevo imports; for a problem's folder, edit its problem.toml");
  }
  if ((invocation.has("name") || invocation.has("output")) && invocation.words.size() > 1) {
    throw UsageError("--name and --output are for one file at a time");
  }
  return {.name = invocation.text("name").value_or(""),
          .folder = invocation.text("output").value_or(""),
          .target = invocation.choice<Target>("target"),
          .settings = invocation.text("set"),
          .memory_gib = invocation.number("memory"),
          .dtype = invocation.text("dtype"),
          .dynamic = invocation.text("dynamic"),
          .cases = invocation.text("case")};
}

std::string import_text(const Json& imported) {
  const auto text = [&](const char* member) { return imported.at(member).get<std::string>(); };
  Rows rows{{"target", text("target") + ", " + text("precision")},
            {"judging takes", "about " + bytes_text(imported["memory_bytes"])}};
  for (const auto& [name, value] : imported["sizes"].items()) add_row(rows, name, value);
  if (const auto cases = imported.find("cases"); cases != imported.end()) {
    add_row(rows, "cases",
            fmt::format("{} timed, {} untimed", cases->at("timed").get<int>(),
                        cases->at("untimed").get<int>()));
    for (const Json& workload : cases->at("left_out")) add_row(rows, "left out", workload);
  }
  for (const Json& file : imported["edited"]) add_row(rows, "edits kept", file);
  return fmt::format("{} {}\n{}", imported["written"] ? "Wrote" : "Using", text("folder"),
                     table(rows, "  "));
}

std::string added_text(const api::ProblemStatus& added) {
  Rows rows;
  add_validation(rows, added);
  const std::string hint = "; search with `kevo run " + added.problem + '`';
  return fmt::format("Added {}{}\n{}", added.problem, added.state == "searching" ? "" : hint,
                     table(rows, "  "));
}

/// People try the name that a model has on a hub, such as Hugging Face.
void refuse_model_name(const std::string& word) {
  const std::vector<std::string_view> parts = split(word, '/');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty() || is_importable(word)) return;
  std::error_code unreadable;
  if (fs::exists(parts[0], unreadable)) return;
  throw Error(fmt::format(
      "there is no folder {0}. If that is a model on Hugging Face, use `kevo capture {0}`", word));
}

int add(const Invocation& invocation) {
  std::ranges::for_each(invocation.words, refuse_model_name);
  const std::optional<bool> seeds = seeds_option(invocation);
  const ImportOptions options = import_options(invocation);
  std::vector<std::string> words = invocation.words;
  Json imports = Json::array();
  for (std::string& word : words) {
    if (!is_importable(word) || (is_part_of_problem(word) && !has_import_options(invocation))) {
      continue;
    }
    imports.push_back(import_module(word, options));
    word = imports.back()["folder"];
    const bool in_parts = is_work_folder(word);
    for (const std::string& folder : in_parts ? problem_folders(word) : std::vector{word}) {
      parse_problem(read_problem_folder(folder), folder);
    }
    if (!invocation.json()) print((in_parts ? capture_text : import_text)(imports.back()));
  }
  if (invocation.has("write-only")) return finish(invocation, imports, "");

  const auto added = call(api::add, {problem_refs(words), seeds});
  std::string text;
  for (const api::ProblemStatus& problem : added) text += added_text(problem);
  return finish(invocation, added, text);
}

/// One of the installed templates, under the name of `folder`.
Problem from_template(const std::string& kind, const fs::path& folder) {
  const fs::path whole = folder.empty() ? "" : fs::absolute(folder).lexically_normal();
  const std::string name = (whole.has_filename() ? whole : whole.parent_path()).filename();
  Files files = read_problem_folder(locate_folders().data() / "templates" / kind);
  std::string& settings = files["problem.toml"];
  settings = replace_all(settings, "name = \"template\"", fmt::format("name = '{}'", name));
  try {
    return parse_problem(std::move(files), name);
  } catch (const Error&) {
    throw Error(
        fmt::format("'{}' cannot name a problem; use up to 64 letters, digits, '_' and '-', a "
                    "letter first, and no C++ keyword",
                    name));
  }
}

int start_new(const Invocation& invocation) {
  const std::string& folder = invocation.words[0];
  const Target target = invocation.choice<Target>("target").value_or(Target::cuda);
  const Problem problem = from_template(
      fmt::format("{}{}", name_of(target), invocation.has("baseline") ? "_baseline" : ""), folder);
  std::error_code unreadable;
  if (fs::exists(folder, unreadable) &&
      !(fs::is_directory(folder, unreadable) && fs::is_empty(folder, unreadable))) {
    throw Error(folder + " exists already; choose another name");
  }
  write_files(folder, problem.files);
  if (exists(locate_folders().built_in_problems() / problem.name)) {
    warn("once added, it hides the built-in problem " + problem.name);
  }
  std::vector<std::string> files;
  for (const auto& [name, content] : problem.files) files.push_back(name);
  return finish(
      invocation,
      {{"problem", problem.name}, {"folder", folder}, {"target", target}, {"files", files}},
      fmt::format("Wrote {0}, which works as it is: {1}\nEdit it, then run `kevo add {0}`\n",
                  folder, fmt::join(files, ", ")));
}

int built_ins(const Invocation& invocation) {
  const Folders folders = locate_folders();
  Json problems = Json::array();
  Rows rows;
  for (const std::string& name : folders.built_in_names()) {
    const Problem problem =
        parse_problem(read_problem_folder(folders.built_in_problems() / name), name);
    problems.push_back(
        {{"problem", name}, {"target", problem.target}, {"description", problem.description}});
    rows.push_back({name, std::string(name_of(problem.target)),
                    first_sentence(one_line(problem.description), 200)});
  }
  return finish(invocation, problems, table(rows));
}

}  // namespace

Commands problem_commands() {
  return {
      {.usage = "problems",
       .summary = "List the built-in problems",
       .details = "`kevo status` lists the problems that you have added.",
       .example = "kevo problems",
       .run = built_ins},
      {.usage = "new NAME",
       .summary = "Write a working problem folder to edit",
       .example = "kevo new my_op --baseline",
       .options = {{"target", "cuda|cpu", "cuda by default"},
                   {"baseline", "",
                    "start from your own kernel as the baseline, with no reference"}},
       .run = start_new},
      {.usage = "add PROBLEM...",
       .summary = "Validate problems and put them in the archive",
       .details = "Add a problem again after changing its folder. A PyTorch file with Model, "
                  "get_inputs and get_init_inputs is first imported into a folder, which "
                  "remembers the options below. So is a definition of SOL-ExecBench or FlashInfer "
                  "Trace, and a GPU MODE task.",
       .example = "kevo add model.py --set batch_size=16",
       .options = {{"no-seeds", "", "start from the reference alone; remembered for the problem"},
                   {"seeds", "", "start from the seeds again; undoes --no-seeds"},
                   {"set", "NAME=VALUE",
                    "override a value at the file's top level, or a benchmark's size", true},
                   {"dtype", "TYPE", "convert the module and its inputs, such as to bfloat16"},
                   {"dynamic", "NAME=LOW..HIGH", "let a size at the file's top level vary", true},
                   {"case", "NAME=N:weight=W", "time these sizes, which occur W times as often",
                    true},
                   {"memory", "GIB", "halve the sizes until judging fits in this much memory"},
                   {"target", "cuda|cpu", "cuda by default"},
                   {"name", "NAME", "the problem's name, in place of the file's"},
                   {"output,o", "DIR", "the folder to write, in place of ./NAME"},
                   {"write-only", "", "write the folder and do not add it; needs no GPU"}},
       .run = add},
  };
}

}  // namespace kevo::cli
