#include <fmt/format.h>

#include <map>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "evo/vocabulary/files.hpp"
#include "evo/vocabulary/json_codec.hpp"
#include "evo/vocabulary/text.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

/// In each exported folder: the hash of every file that kevo wrote there, as it wrote it.
constexpr const char* receipt_name = ".kevo-export.json";

Json read_receipt(const fs::path& folder) {
  if (!fs::exists(folder / receipt_name)) return Json::object();
  const Json receipt = Json::parse(read_file(folder / receipt_name), nullptr, false);
  return receipt.is_object() ? receipt : Json::object();
}

void refuse_foreign_files(const fs::path& folder, const Files& files) {
  const Json receipt = read_receipt(folder);
  for (const auto& [name, content] : files) {
    if (!fs::exists(fs::symlink_status(folder / name))) continue;
    if (fs::is_regular_file(fs::symlink_status(folder / name))) {
      const std::string present = read_file(folder / name);
      if (present == content || text_of(receipt, name.c_str()) == id_of({present})) continue;
    }
    throw Error(
        fmt::format("{} is not as kevo wrote it, so nothing was exported. Move it away, or give -o "
                    "another folder",
                    (folder / name).string()));
  }
}

void write_with_receipt(const fs::path& folder, const Files& files) {
  Json receipt = read_receipt(folder);
  for (const auto& [name, content] : files) receipt[name] = id_of({content});
  write_files(folder, files);
  write_file(folder / receipt_name, to_text(receipt, 2) + '\n');
}

std::string top_cmake_lists(const std::map<std::string, Json>& exports) {
  std::string text =
      "cmake_minimum_required(VERSION 3.18)\nproject(kevo_kernels LANGUAGES CXX)\n\n";
  for (const auto& [name, exported] : exports) text += fmt::format("add_subdirectory({})\n", name);
  return text;
}

std::string export_report(const Json& champion) {
  Rows rows = champion_rows(champion);
  rows.push_back({"device", text_of(champion, "device")});
  rows.push_back({"link with", "kevo::" + replace_all(text_of(champion, "problem"), "-", "_")});
  append(rows, caveat_rows(champion));
  return fmt::format("Exported {} to {}\n{}", text_of(champion, "problem"),
                     text_of(champion, "folder"), table(rows, "  "));
}

int export_champions(const Invocation& invocation) {
  if (!invocation.has("output") || invocation.options.at("output").empty()) {
    throw UsageError("export needs -o DIR");
  }
  const fs::path top = invocation.options.at("output");

  std::map<std::string, Json> exports;
  Client client;
  for (const Json& problem : problem_arguments(invocation.words)) {
    const Json exported = client.call("export", {{"problem", problem}});
    exports[exported["best"]["problem"]] = exported;
  }

  std::map<fs::path, Files> folders;
  if (exports.size() > 1) folders[top] = {{"CMakeLists.txt", top_cmake_lists(exports)}};
  Json champions = Json::array();
  for (const auto& [name, exported] : exports) {
    const fs::path folder = exports.size() > 1 ? top / name : top;
    folders[folder] = exported["files"].get<Files>();
    champions.push_back(exported["best"]);
    champions.back()["folder"] = folder.string();
  }
  for (const auto& [folder, files] : folders) refuse_foreign_files(folder, files);
  for (const auto& [folder, files] : folders) write_with_receipt(folder, files);

  std::string text;
  for (const Json& champion : champions) {
    text += export_report(champion);
    if (champion["speedup"] < 1) {
      complain(fmt::format("kevo: warning: the champion of {} is slower than {}\n",
                           text_of(champion, "problem"), text_of(champion, "baseline")));
    }
  }
  invocation.json() ? print_json(champions) : print(text);
  return exit_done;
}

}  // namespace

std::vector<Command> export_commands() {
  return {
      {.name = "export",
       .arguments = "PROBLEM... -o DIR",
       .min_words = 1,
       .max_words = any_number,
       .summary = "Write champions as a CMake project that needs no kevo",
       .details =
           "One problem goes into DIR, several into DIR/NAME. A file that kevo did not write,\n"
           "or that was edited since, is never overwritten.",
       .example = "kevo export softmax -o third_party/softmax",
       .options = {{"output,o", "DIR", "the folder to write"}},
       .run = export_champions},
  };
}

}  // namespace kevo::cli
