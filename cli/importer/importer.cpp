#include "cli/importer/importer.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "daemon/protocol/folders.hpp"
#include "daemon/protocol/json_text.hpp"
#include "evo/settings/setting.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/nearest_name.hpp"
#include "util/process.hpp"

namespace kevo {
/// python/kevo/
const Files& python_package_files();
}  // namespace kevo

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

std::string configured_python(const fs::path& config) {
  std::error_code unreadable;
  if (!fs::exists(config, unreadable)) return "python3";
  const Setting file = Setting::parse(read_file(config), config.string());
  const Setting* judge = file.find("judge");
  const Setting* python = judge != nullptr ? judge->find("python") : nullptr;
  return python != nullptr ? python->text() : "python3";
}

/// What the user's file prints goes to standard error, and so stays out of --json.
void run_python(std::vector<std::string> arguments) {
  const fs::path config = locate_folders().config_file();
  const std::string python = configured_python(config);
  arguments.insert(arguments.begin(), python);
  int status = 0;
  try {
    status = reap(spawn({.arguments = std::move(arguments),
                         .environment = current_environment(),
                         .descriptors = {dev_null().get(), STDERR_FILENO, STDERR_FILENO}}));
  } catch (const Error& error) {
    throw Error(fmt::format("{}. Name a Python that has PyTorch as `python` under [judge] in {}",
                            error.what(), config.string()));
  }
  if (WIFSIGNALED(status)) {
    throw Error(fmt::format("{} was ended by signal {}. If it ran out of memory, use smaller sizes",
                            python, WTERMSIG(status)));
  }
}

}  // namespace

bool is_module_file(const std::string& word) {
  return folded_name(word).ends_with(".py");
}

std::string benchmark_file(const std::string& word) {
  const fs::path path(word);
  if (path.extension() == ".json" || path.filename() == "task.yml") return word;
  std::error_code unreadable;
  if (word.empty() || fs::exists(path / "problem.toml", unreadable)) return {};
  for (const char* name : {"definition.json", "task.yml"}) {
    if (fs::exists(path / name, unreadable)) return path / name;
  }
  return {};
}

bool is_importable(const std::string& word) {
  return is_module_file(word) || !benchmark_file(word).empty();
}

Json run_importer(const std::string& module, const Json& request, const Files& more_files) {
  const ScratchFolder scratch;
  const fs::path package = scratch.path() / "kevo";
  write_files(package, python_package_files());
  write_files(package / "importer", more_files);
  write_file(scratch.path() / "__main__.py", "from kevo.importer.serving import serve\nserve()\n");
  write_file(scratch.path() / "request.json", to_text(request));
  run_python({scratch.path(), module});

  const fs::path answer = scratch.path() / "answer.json";
  if (!fs::exists(answer))
    throw Error("the importer gave no answer; it needs Python 3.10 or later");
  Json result = parse_json(read_file(answer));
  if (result.contains("error")) throw Error(result["error"].get<std::string>());
  return result;
}

Json import_module(const std::string& file, const ImportOptions& options) try {
  Json given = Json::object();
  if (options.target) given["target"] = name_of(*options.target);
  if (options.settings) given["settings"] = *options.settings;
  if (options.memory_gib) given["memory_gib"] = *options.memory_gib;
  if (options.dtype) given["dtype"] = *options.dtype;
  if (options.dynamic) given["dynamic"] = *options.dynamic;
  if (options.cases) given["cases"] = *options.cases;
  std::error_code unreadable;
  const std::string benchmark = benchmark_file(file);
  const std::string source = benchmark.empty() ? file : benchmark;
  if (!fs::is_regular_file(source, unreadable)) throw Error("there is no such file");
  return run_importer(
      benchmark.empty() ? "adding" : "formats.importing",
      {{"file", source}, {"options", given}, {"name", options.name}, {"folder", options.folder}});
} catch (const Error& error) {
  throw Error(fmt::format("cannot import {}: {}", file, error.what()));
}

bool is_part_of_problem(const std::string& file) {
  std::error_code unreadable;
  return fs::is_regular_file(file, unreadable) &&
         fs::exists(fs::path(file).replace_filename("problem.toml"), unreadable);
}

std::string folder_of_module(const std::string& file) {
  if (is_part_of_problem(file)) return fs::absolute(file).parent_path();
  return import_module(file).at("folder");
}

}  // namespace kevo::cli
