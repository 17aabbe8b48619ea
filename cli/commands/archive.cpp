// The commands that copy, check and merge archives.
#include <fmt/format.h>

#include "cli/archive/restore.hpp"
#include "cli/archive/transit.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

std::string contents_text(const Json& counts) {
  const auto replies = counts["replies"].get<std::int64_t>();
  return fmt::format("{}, {} and {} {}", counted(counts["kernels"], "kernel"),
                     counted(counts["ideas"], "idea"), replies, replies == 1 ? "reply" : "replies");
}

int backup(const Invocation& invocation) {
  fs::path folder = fs::absolute(invocation.words[0]).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw Error(folder.string() + " is there already. Name a new or an empty folder");
  }
  Client client;
  const Temporary transit = transit_folder(client);
  const fs::path copy = transit.path() / "archive";
  Json result = client.call("backup", {{"path", copy.string()}});
  std::error_code ignored;  // the copy reports it
  fs::create_directories(folder.parent_path(), ignored);
  copy_whole(copy, folder);
  result["folder"] = folder.string();
  return report(invocation, result,
                fmt::format("Backed up {} to {}\n", bytes_text(result["bytes"]), folder.string()));
}

int restore(const Invocation& invocation) {
  const Json result = restore_archive(invocation.words[0]);
  std::string text = fmt::format("Restored {}\n", contents_text(result));
  if (result["replaced"].is_string()) {
    text += fmt::format("The archive that was there is now {}\n", text_of(result, "replaced"));
  }
  if (result["mendable"] > 0) text += "Its indexes have faults, which `kevo gc` mends\n";
  return report(invocation, result, text);
}

int verify(const Invocation& invocation) {
  const Json found = Client().call("verify", {});
  if (found["ok"]) {
    return report(invocation, found,
                  fmt::format("The archive is sound: {}\n", contents_text(found)));
  }
  const auto count = found["damage"].get<std::int64_t>() + found["mendable"].get<std::int64_t>();
  std::string text = fmt::format("The archive has {}:\n", counted(count, "fault"));
  for (const Json& fault : found["faults"]) text += "  " + fault.get<std::string>() + '\n';
  if (std::cmp_greater(count, found["faults"].size())) text += "  ...\n";
  text += found["damage"] == 0 ? "All are in indexes or counts, which `kevo gc` rebuilds\n"
                               : "Records are damaged. Go back to a backup with `kevo restore`\n";
  report(invocation, found, text);
  return exit_failed;
}

int gc(const Invocation& invocation) {
  const Json result = Client().call("gc", {});
  std::string text = fmt::format("The archive took {}, and now takes {}\n",
                                 bytes_text(result["bytes_before"]), bytes_text(result["bytes"]));
  if (result["mended"] > 0) text += fmt::format("Mended {}\n", counted(result["mended"], "fault"));
  return report(invocation, result, text);
}

int bundle(const Invocation& invocation) {
  if (!invocation.has("output")) throw UsageError("bundle needs -o FILE");
  const fs::path output = invocation.options.at("output");
  if (fs::exists(output) && !fs::is_regular_file(output)) {
    throw Error(output.string() + " is not a plain file. Give -o the name of one");
  }
  Json request{{"problems", problem_arguments(invocation.words)},
               {"champions", invocation.has("champions")}};
  Client client;
  const Temporary transit = transit_folder(client);
  const fs::path file = transit.path() / "bundle";
  request["path"] = file.string();
  const Json problems = client.call("bundle", request);
  copy_whole(file, output);

  Rows rows;
  for (const Json& problem : problems) rows.push_back({problem["problem"], contents_text(problem)});
  const auto bytes = static_cast<std::int64_t>(fs::file_size(output));
  return report(
      invocation, {{"file", output.string()}, {"bytes", bytes}, {"problems", problems}},
      fmt::format("Wrote {} ({})\n{}", output.string(), bytes_text(bytes), table(rows, "  ")));
}

std::string merged_text(const Json& problem) {
  const std::string name = problem["problem"];
  std::string text = name + ':';
  if (problem["merged"]) text += " gained " + contents_text(problem);
  if (problem["to_judge"] > 0) {
    text += fmt::format("; {} to be judged here{}", problem["to_judge"].get<std::int64_t>(),
                        problem["state"] == "searching" ? "" : " by `kevo run " + name + '`');
  }
  for (const Json& note : problem["notes"]) text += "\n  " + note.get<std::string>();
  return text + '\n';
}

int merge(const Invocation& invocation) {
  const fs::path file = invocation.words[0];
  if (!fs::is_regular_file(file)) {
    throw Error(
        fmt::format("there is no file {}. Give one that `kevo bundle` wrote", file.string()));
  }
  Client client;
  const Temporary transit = transit_folder(client);
  const fs::path copy = transit.path() / file.filename();
  copy_whole(file, copy);
  fs::permissions(copy, fs::perms::others_read,
                  fs::perm_options::add);  // kevod may be another user
  const Json problems = client.call(
      "merge", {{"path", copy.string()}, {"any_architecture", invocation.has("any-architecture")}});
  std::string text;
  bool whole = true;
  for (const Json& problem : problems) {
    text += merged_text(problem);
    whole = whole && problem["merged"];
  }
  report(invocation, problems, text);
  return whole ? exit_done : exit_failed;
}

}  // namespace

std::vector<Command> archive_commands() {
  return {
      {.name = "backup",
       .arguments = "DIR",
       .min_words = 1,
       .max_words = 1,
       .summary = "Copy the archive, while the search goes on",
       .details = "DIR must be new or empty. It appears whole or not at all.",
       .example = "kevo backup ~/backups/monday",
       .run = backup},
      {.name = "restore",
       .arguments = "DIR",
       .min_words = 1,
       .max_words = 1,
       .summary = "Go back to a backup",
       .details = "Verifies the backup first, and keeps the present archive beside the new one.\n"
                  "kevod must not be running.",
       .example = "kevo restore ~/backups/monday",
       .run = restore},
      {.name = "verify",
       .summary = "Check the archive's checksums, links and indexes",
       .details = "Exits with 0 only if it finds no fault. The search may go on meanwhile.",
       .example = "kevo verify",
       .run = verify},
      {.name = "gc",
       .summary = "Rebuild faulty indexes and give back unused space",
       .details = "Drops no kernel, idea, prompt, reply or measurement.",
       .example = "kevo gc",
       .run = gc},
      {.name = "bundle",
       .arguments = "[PROBLEM...] -o FILE",
       .max_words = any_number,
       .summary = "Write kernels, ideas, prompts and replies as one text file",
       .details = "Of the named problems, or of all. `kevo merge` takes it into another archive.",
       .example = "kevo bundle softmax --champions -o softmax.kevo",
       .options = {{"output,o", "FILE", "where to write it"},
                   {"champions", "", "only the champions and what led to them"}},
       .run = bundle},
      {.name = "merge",
       .arguments = "FILE",
       .min_words = 1,
       .max_words = 1,
       .summary = "Take a bundle into the archive",
       .details = "Its kernels are judged again here, best first; none of its figures is kept.\n"
                  "A problem that is new is added as by `kevo add`, which runs its baseline.",
       .example = "kevo merge softmax.kevo",
       .options = {{"any-architecture", "", "also try kernels that were judged on another one"}},
       .run = merge},
  };
}

}  // namespace kevo::cli
