#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/export_receipt.hpp"
#include "cli/display/advice.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

/// kevod's answers, by the problem's name.
using Exports = std::map<std::string, Json>;

Json request_of(const Invocation& invocation) {
  if (!invocation.has("output") || invocation.options.at("output").empty()) {
    throw UsageError("export needs -o DIR");
  }
  Json request{{"check", invocation.has("check")}};
  if (invocation.has("format")) request["format"] = invocation.choice("format", {"cmake", "torch"});
  if (invocation.has("fallback")) request["fallback"] = invocation.options.at("fallback");
  return request;
}

std::string top_cmake_lists(const Exports& exports) {
  std::string text =
      "cmake_minimum_required(VERSION 3.18)\nproject(kevo_kernels LANGUAGES CXX)\n\n";
  for (const auto& [name, exported] : exports) text += fmt::format("add_subdirectory({})\n", name);
  return text;
}

/// Notes each one's folder in its `best`.
void write_exports(const fs::path& top, Exports& exports) {
  std::map<fs::path, Files> folders;
  if (exports.size() > 1) folders[top] = {{"CMakeLists.txt", top_cmake_lists(exports)}};
  for (auto& [name, exported] : exports) {
    const fs::path folder = exports.size() > 1 ? top / name : top;
    folders[folder] = exported["files"].get<Files>();
    exported["best"]["folder"] = folder.string();
  }
  write_export_folders(folders);
}

bool failed_check(const Json& best) {
  return best.contains("check") && best["check"]["verdict"] != "ok";
}

Rows check_rows(const Json& best) {
  if (!best.contains("check")) return {};
  const Json& check = best["check"];
  if (failed_check(best)) {
    return {{"check", fmt::format("{}: {}", text_of(check, "verdict"), text_of(check, "reason"))}};
  }
  const double measured = check["time_ms"];
  const double archived = check["archive_ms"];
  return {{"check",
           fmt::format("ok, {} through its header; the archive has {} ({:+.1f}%)",
                       time_text(measured), time_text(archived), 100 * (measured / archived - 1))}};
}

Rows use_rows(const Json& exported) {
  const Json& files = exported["files"];
  const fs::path folder = text_of(exported["best"], "folder");
  const std::string name = replace_all(text_of(exported["best"], "problem"), "-", "_");
  const Json manifest = Json::parse(text_of(files, "manifest.json"));
  Rows rows;
  if (!manifest["fallback"].is_null())
    rows.push_back({"fallback", text_of(manifest["fallback"], "notice")});
  rows.push_back({"link with", "kevo::" + name});
  if (files.contains("pyproject.toml")) {
    // pip would look a bare name up in its index.
    const fs::path path = folder.is_absolute() ? folder : "." / folder.lexically_normal();
    rows.push_back(
        {"PyTorch", fmt::format("pip install {}, then import kevo_{}", path.string(), name)});
  }
  if (files.contains("model_new.py")) rows.push_back({"ModelNew", folder / "model_new.py"});
  return rows;
}

std::string export_report(const Json& exported) {
  const Json& best = exported["best"];
  const std::string name = text_of(best, "problem");
  const std::string folder = text_of(best, "folder");
  Rows rows = champion_rows(best);
  rows.push_back({"device", text_of(best, "device")});
  append(rows, check_rows(best));
  if (!folder.empty()) append(rows, use_rows(exported));
  append(rows, caveat_rows(best));
  return (folder.empty() ? fmt::format("Did not export {}\n", name)
                         : fmt::format("Exported {} to {}\n", name, folder)) +
         table(rows, "  ");
}

int export_champions(const Invocation& invocation) {
  Json request = request_of(invocation);
  Exports exports;
  Client client;
  for (const Json& problem : problem_arguments(invocation.words)) {
    request["problem"] = problem;
    Json exported = client.call("export", request);
    exported["best"]["folder"] = nullptr;
    exports[exported["best"]["problem"]] = exported;
  }
  const bool failed = std::ranges::any_of(
      exports, [](const auto& entry) { return failed_check(entry.second["best"]); });
  if (!failed) write_exports(invocation.options.at("output"), exports);

  std::string text;
  Json champions = Json::array();
  for (const auto& [name, exported] : exports) {
    text += export_report(exported);
    champions.push_back(exported["best"]);
    if (const Advice advice = advice_on(exported["best"]); advice.answer == Advice::Answer::no) {
      complain(fmt::format("kevo: warning: {} is not worth shipping: {}\n", name, advice.why));
    }
  }
  report(invocation, champions, text);
  if (failed) complain("kevo: an export failed its check, so nothing was written\n");
  return failed ? exit_failed : exit_done;
}

}  // namespace

std::vector<Command> export_commands() {
  return {
      {.name = "export",
       .arguments = "PROBLEM... -o DIR",
       .min_words = 1,
       .max_words = any_number,
       .summary = "Write champions as a CMake project or a PyTorch operator",
       .details =
           "One problem goes into DIR, several into DIR/NAME. A file that kevo did not write,\n"
           "or that was edited since, is never overwritten.",
       .example = "kevo export softmax -o third_party/softmax --check",
       .options = {{"output,o", "DIR", "the folder to write"},
                   {"format", "cmake|torch", "torch adds a pip package; cmake unless given"},
                   {"fallback", "reference|ID", "run this kernel where nothing was judged"},
                   {"check", "", "first build, verify and time it in the sandbox"}},
       .run = export_champions},
  };
}

}  // namespace kevo::cli
