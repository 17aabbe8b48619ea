// The commands that copy, check and merge archives.
#include "cli/commands/commands.hpp"
#include "cli/commands/user_files.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;

/// kevod holds a bundle in memory.
constexpr std::uintmax_t max_bundle_bytes = std::uintmax_t{2} << 30U;

int backup(const Invocation& invocation) {
  fs::path folder = fs::absolute(invocation.words[0]).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw Error(folder.string() + " is there already. Name a new or an empty folder");
  }
  Client client;
  const Temporary staging(client.call(api::staging_folder).folder);
  const fs::path copy = staging.path() / "archive";
  const std::int64_t bytes = client.call(api::backup, {copy}).bytes;
  std::error_code ignored;  // the copy reports it
  fs::create_directories(folder.parent_path(), ignored);
  copy_whole(copy, folder);
  return finish(invocation, {{"folder", folder.string()}, {"bytes", bytes}},
                fmt::format("Backed up {} to {}\n", bytes_text(bytes), folder.string()));
}

int verify(const Invocation& invocation) {
  const api::ArchiveCheck found = call(api::verify);
  if (found.ok)
    return finish(invocation, found, "The archive is sound: " + contents_text(found) + '\n');
  const std::int64_t count = found.damage + found.repairable;
  std::string text = fmt::format("The archive has {}:\n", counted(count, "fault"));
  for (const std::string& fault : found.faults) text += "  " + fault + '\n';
  if (count > std::ssize(found.faults)) text += "  ...\n";
  text += found.damage == 0 ? "All are in indexes or counts, which `kevo gc` rebuilds\n"
                            : "Records are damaged. Go back to a backup with `kevo restore`\n";
  return finish(invocation, found, text, false);
}

int gc(const Invocation& invocation) {
  const api::Compaction result = call(api::gc);
  std::string text = fmt::format("The archive took {}, and now takes {}\n",
                                 bytes_text(result.bytes_before), bytes_text(result.bytes));
  if (result.repaired > 0) text += fmt::format("Repaired {}\n", counted(result.repaired, "fault"));
  return finish(invocation, result, text);
}

int bundle(const Invocation& invocation) {
  const fs::path output = invocation.output("FILE");
  if (fs::exists(output) && !fs::is_regular_file(output)) {
    throw Error(output.string() + " is not a plain file. Give -o the name of one");
  }
  check_replaceable(output, bundle_file);
  Client client;
  const api::ProblemRefs named = problem_refs(invocation.words);
  const Temporary staging(client.call(api::staging_folder).folder);
  const fs::path file = staging.path() / "bundle";
  const auto problems = client.call(api::bundle, {file, named, invocation.has("champions")});
  check_size("the bundle (use --champions, or `kevo backup`)", fs::file_size(file),
             max_bundle_bytes);
  copy_whole(file, output);

  Rows rows;
  for (const api::Bundled& one : problems) add_row(rows, one.problem, contents_text(one));
  const auto bytes = static_cast<std::int64_t>(fs::file_size(output));
  return finish(
      invocation, {{"file", output.string()}, {"bytes", bytes}, {"problems", problems}},
      fmt::format("Wrote {} ({})\n{}", output.string(), bytes_text(bytes), table(rows, "  ")));
}

std::string merged_text(const api::Merged& one) {
  std::string text = one.problem + ':';
  if (one.merged) text += " gained " + contents_text(one);
  if (one.to_judge > 0) {
    text += fmt::format("; {} to be judged here{}", one.to_judge,
                        one.state == "searching" ? "" : " by `kevo run " + one.problem + '`');
  }
  for (const std::string& note : one.notes) text += "\n  " + note;
  return text + '\n';
}

bool user_trusts(const std::vector<api::Merged>& problems) {
  std::string files;
  for (const api::Merged& one : problems) {
    if (!one.untrusted.empty()) files += "  " + one.problem + ": " + joined(one.untrusted) + '\n';
  }
  return !files.empty() &&
         user_agrees(
             "These files of the bundle would run outside the sandbox, with all your rights:\n" +
             files + "Do you trust them?");
}

int merge(const Invocation& invocation) {
  const fs::path file = invocation.words[0];
  if (!fs::is_regular_file(file)) {
    throw Error("there is no file " + file.string() + ". Give one that `kevo bundle` wrote");
  }
  if (!is_of_kind(file, bundle_file)) {
    throw Error(file.string() + " is not a bundle. `kevo bundle -o FILE` writes one");
  }
  check_size(file, fs::file_size(file), max_bundle_bytes);
  Client client;
  const Temporary staging(client.call(api::staging_folder).folder);
  const fs::path copy = staging.path() / file.filename();
  copy_whole(file, copy);
  // kevod may be another user.
  fs::permissions(copy, fs::perms::others_read, fs::perm_options::add);
  api::FileRequest request{.path = copy,
                           .any_architecture = invocation.has("any-architecture"),
                           .trust = invocation.has("trust")};
  std::vector<api::Merged> problems = client.call(api::merge, request);
  if (user_trusts(problems)) {
    request.trust = true;
    const std::vector<api::Merged> trusted = client.call(api::merge, request);
    for (std::size_t i = 0; i < problems.size(); ++i) {
      if (!problems[i].untrusted.empty()) problems[i] = trusted.at(i);
    }
  }
  std::string text;
  for (const api::Merged& one : problems) text += merged_text(one);
  return finish(invocation, problems, text, std::ranges::all_of(problems, &api::Merged::merged));
}

}  // namespace

Commands archive_commands() {
  return {
      {.usage = "backup DIR",
       .summary = "Copy the archive, while the search goes on",
       .details = "DIR must be new or empty. It appears whole or not at all.",
       .example = "kevo backup ~/backups/monday",
       .run = backup},
      {.usage = "restore DIR",
       .summary = "Go back to a backup",
       .details = "Verifies the backup first, and keeps the present archive beside the new one. "
                  "kevod must not be running.",
       .example = "kevo restore ~/backups/monday",
       .run = restore},
      {.usage = "verify",
       .summary = "Check the archive's files for damage, like fsck",
       .details = "Exits with 0 only if it finds no fault. The search may go on meanwhile.",
       .example = "kevo verify",
       .run = verify},
      {.usage = "gc",
       .summary = "Repair the archive's indexes and compact it",
       .details = "It deletes no kernel, idea, prompt, reply or measurement.",
       .example = "kevo gc",
       .run = gc},
      {.usage = "bundle [PROBLEM...] -o FILE",
       .summary = "Write kernels, ideas, prompts and replies as one text file",
       .details = "Of the named problems, or of all. `kevo merge` takes it into another archive.",
       .example = "kevo bundle softmax --champions -o softmax.kevo",
       .options = {{"output,o", "FILE", "where to write it"},
                   {"champions", "", "only the champions and what led to them"}},
       .run = bundle},
      {.usage = "merge FILE",
       .summary = "Take a bundle into the archive",
       .details = "Its kernels are judged again here, best first; none of its figures is kept. "
                  "A problem that is new is added as by `kevo add`. If that would run its code "
                  "outside the sandbox, merge asks first.",
       .example = "kevo merge softmax.kevo",
       .options = {{"any-architecture", "", "also try kernels that were judged on another one"},
                   {"trust", "", "run the bundle's baselines and Python without asking"}},
       .run = merge},
  };
}

}  // namespace kevo::cli
