#include "cli/commands/commands.hpp"
#include "cli/commands/user_files.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

using Exports = std::map<std::string, api::Export>;  ///< By problem.

/// Notes each one's folder in its `best`, and has kevod record it.
void write_exports(Client& client, const fs::path& top, Exports& exports) {
  std::map<fs::path, Files> folders;
  std::string project =
      "cmake_minimum_required(VERSION 3.18)\nproject(kevo_kernels LANGUAGES CXX)\n\n";
  for (auto& [name, exported] : exports) {
    exported.best.folder = exports.size() > 1 ? top / name : top;
    folders[*exported.best.folder] = exported.files;
    project += fmt::format("add_subdirectory({})\n", name);
  }
  if (exports.size() > 1) folders[top] = {{"CMakeLists.txt", project}};
  write_export_folders(folders);
  for (const auto& [name, exported] : exports) {
    client.call(api::exported, {exported.kernels, fs::canonical(*exported.best.folder)});
  }
}

std::string check_text(const api::ExportCheck& check) {
  if (check.verdict != Verdict::ok)
    return fmt::format("{}: {}", name_of(check.verdict), check.reason);
  return fmt::format("ok, {} through its header; the archive has {} ({:+.1f}%)",
                     time_text(check.time.value), time_text(check.archive_ms),
                     100 * (check.time.value / check.archive_ms - 1));
}

void add_usage(Rows& rows, const api::Export& exported) {
  const fs::path folder = *exported.best.folder;
  const std::string name = replace_all(exported.best.problem, "-", "_");
  const Json fallback = parse_json(exported.files.at("manifest.json")).at("fallback");
  if (!fallback.is_null()) add_row(rows, "fallback", fallback.at("notice"));
  add_row(rows, "link with", "kevo::" + name);
  if (exported.files.contains("pyproject.toml")) {
    // pip would look a bare name up in its index.
    const fs::path path = folder.is_absolute() ? folder : "." / folder.lexically_normal();
    add_row(rows, "PyTorch",
            fmt::format("pip install {}, then import kevo_{}", path.string(), name));
  }
  if (exported.files.contains("model_new.py")) add_row(rows, "ModelNew", folder / "model_new.py");
  for (const char* solution : {"solution.json", "submission.py"}) {
    if (exported.files.contains(solution)) add_row(rows, "hand in", folder / solution);
  }
}

std::string export_report(const api::Export& exported) {
  const api::ExportedKernel& best = exported.best;
  Rows rows;
  add_champion(rows, best);
  add_row(rows, "device", best.conditions.device);
  if (best.check) add_row(rows, "check", check_text(*best.check));
  if (best.folder) add_usage(rows, exported);
  add_caveats(rows, best.conditions);
  std::vector<Withdrawal> withdrawn = best.withdrawals;
  std::erase_if(withdrawn, [&](const Withdrawal& one) {
    return std::ranges::count(exported.kernels, one.kernel) == 0;
  });
  add_withdrawals(rows, withdrawn);
  return (best.folder ? fmt::format("Exported {} to {}\n", best.problem, *best.folder)
                      : fmt::format("Did not export {}\n", best.problem)) +
         table(rows, "  ");
}

int export_kernels(const Invocation& invocation) {
  const fs::path top = invocation.output("DIR");
  api::ExportRequest request{.fallback = invocation.text("fallback"),
                             .check = invocation.has("check")};
  if (invocation.has("format")) request.format = invocation.choice("format", export_formats());
  Exports exports;
  bool passed = true;
  Client client;
  for (const api::ProblemRef& problem : problem_refs(invocation.words)) {
    request.problem = problem;
    const api::Export exported = client.call(api::export_kernel, request, tell_event);
    passed = passed && (!exported.best.check || exported.best.check->verdict == Verdict::ok);
    if (exports.try_emplace(exported.best.problem, exported).first->second.best.id !=
        exported.best.id) {
      throw UsageError("two of those kernels are for " + exported.best.problem +
                       ". Export each to a folder of its own");
    }
  }
  if (passed) write_exports(client, top, exports);

  std::string text;
  std::vector<api::ExportedKernel> kernels;
  for (const auto& [name, exported] : exports) {
    text += export_report(exported);
    kernels.push_back(exported.best);
    if (exported.best.advice == api::Advice::keep_baseline) {
      warn(fmt::format("{} is not worth shipping: {}", name, exported.best.why));
    }
  }
  const int status = finish(invocation, kernels, text, passed);
  if (!passed) complain("kevo: an export failed its check, so nothing was written\n");
  return status;
}

}  // namespace

std::vector<std::string> export_formats() {
  return {"cmake", "torch", "sol-execbench", "flashinfer-trace", "gpu-mode"};
}

std::string write_export(Client& client, const fs::path& folder, const api::Export& exported) {
  Exports exports{{exported.best.problem, exported}};
  write_exports(client, folder, exports);
  return export_report(exports.begin()->second);
}

Commands export_commands() {
  return {
      {.usage = "export PROBLEM|ID... -o DIR",
       .summary = "Write kernels as a CMake project or a PyTorch operator",
       .details = "An ID exports that kernel alone, and confirms it first if need be. One problem "
                  "goes into DIR, several into DIR/NAME. A file that kevo did not write, "
                  "or that was edited since, is never overwritten.",
       .example = "kevo export softmax -o third_party/softmax --check",
       .options = {{"output,o", "DIR", "the folder to write"},
                   {"format", "cmake|torch|sol-execbench|flashinfer-trace|gpu-mode",
                    "torch adds a pip package, and the others a solution for that benchmark"},
                   {"fallback", "reference|ID",
                    "use this kernel for sizes and devices that were not judged"},
                   {"check", "",
                    "first build, verify and time it; a wrong result withdraws the kernel"}},
       .run = export_kernels},
  };
}

}  // namespace kevo::cli
