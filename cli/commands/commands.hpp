// The commands, and what they all use. Each returns the exit status, or throws Error.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "cli/client/client.hpp"
#include "cli/command.hpp"
#include "cli/display/rows.hpp"

namespace kevo::cli {

using Commands = std::vector<Command>;

struct CommandGroup {
  std::string title;
  Commands commands;
};

/// Both in the order of `kevo --help`.
const std::vector<CommandGroup>& command_groups();
const Commands& all_commands();

// Each from the file of its name.
Commands run_commands();
Commands status_commands();
Commands problem_commands();
Commands capture_commands();
Commands contribute_commands();
Commands overrule_commands();
Commands show_commands();
Commands list_commands();
Commands lineage_commands();
Commands export_commands();
Commands whole_model_commands();
Commands reporting_commands();
Commands archive_commands();
Commands machine_commands();
/// From cli/mcp/.
Commands mcp_commands();
/// `kevo restore`, which is one of the archive's commands.
int restore(const Invocation& invocation);
/// What `kevo capture` says of its result, as does `kevo add` of a module too large for a problem.
std::string capture_text(const Json& captured);

/// What `kevo export --format` takes. The first is the default.
std::vector<std::string> export_formats();
/// Writes one export as `kevo export` does, and returns what that would print.
std::string write_export(Client& client, const std::filesystem::path& folder,
                         const api::Export& exported);

/// Prints `result` for --json, and otherwise `text`. Returns the exit status for `succeeded`.
int finish(const Invocation& invocation, const Json& result, const std::string& text,
           bool succeeded = true);

/// For a request that may first have to confirm a kernel: says so on standard error.
void tell_event(const Json& event);

// Options that several commands take.
std::optional<bool> seeds_option(const Invocation& invocation);
/// --verdict, --origin, --model and --since.
api::Filter filter_options(const Invocation& invocation);
/// `options`, and then those four.
std::vector<Option> with_filters(std::vector<Option> options);

constexpr const char* about_ids =
    "The first four or more digits of an id will do, and a problem stands for its champion.";

/// `kevo --help`
std::string overview();

/// `kevo help COMMAND`
std::string help_of(const Command& command);

/// For the shells' scripts: what may stand for the last of `words`, which follow "kevo". The first
/// line is "files", "folders" or "none"; each other is a word, maybe with a tab and its meaning.
std::string completions(const std::vector<std::string>& words);

/// Throws UsageError, with a suggestion if there is a likely one.
const Command& find_command(const std::string& name);

}  // namespace kevo::cli
