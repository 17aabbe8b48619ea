// One function for each request of daemon/protocol/methods.hpp. It returns its reply, or takes a
// caller to answer later. All run on the loop's thread, and throw Error to refuse.
#pragma once

#include "daemon/requests/backend.hpp"

namespace kevo::requests {

/// Calls the handler of the request's `command`. Returns false if there is none.
bool dispatch(Backend& backend, const Json& request, const Caller& caller);

// steering.cpp
void add(Backend&, const api::AddRequest&, const CallerOf<std::vector<api::ProblemStatus>>&);
api::ProblemsChanged pause(Backend&, const api::SomeProblems&);
api::ProblemsChanged resume(Backend&, const api::SomeProblems&);
api::ProblemsChanged remove(Backend&, const api::RemoveRequest&);
void submit(Backend&, const api::Submission&, const CallerOf<api::Submitted>&);
void suggest(Backend&, const api::Submission&, const CallerOf<api::Submitted>&);
/// Throws Error if it is blank.
void require_text(const std::string& text, const char* what);

// exchange.cpp
std::vector<api::PromptDetails> ask(Backend&, const api::SomeProblems&);
void tell(Backend&, const api::TellRequest&, const CallerOf<api::Told>&);
/// With its reply, which for a conversation is the transcript.
api::PromptDetails prompt_details(Backend&, const Prompt&);
/// As `ask` lists it, if it does.
std::optional<api::PromptDetails> if_waiting(Backend&, const Id& prompt);

// overruling.cpp
api::Overruled reject(Backend&, const api::OverruleRequest&);
void pin(Backend&, const api::OverruleRequest&, const CallerOf<api::Overruled>&);
void race(Backend&, const api::RaceRequest&, const CallerOf<api::Raced>&);
/// Calls `then` once the kernel has passed a full confirmation, which it gets now if it has had
/// none. Refuses the request if the kernel does not stand.
void once_confirmed(Backend&, const Kernel&, const Caller&, const Task& then);

// run.cpp
void run(Backend&, const api::RunRequest&, const CallerOf<api::Summary>&);
api::Progress progress_of(Backend&, const Run&);

// check.cpp
void check(Backend&, const api::Submission&, const CallerOf<api::Checked>&);
void devices(Backend&, const api::DevicesRequest&, const CallerOf<std::vector<api::Device>>&);
void examine(Backend&, const api::NoMembers&, const CallerOf<std::vector<api::Finding>>&);

// tools.cpp
std::vector<api::ToolInfo> list_tools(Backend&, const api::ToolsRequest&);
void call_tool(Backend&, const api::ToolCall&, const CallerOf<api::ToolResult>&);

// previews.cpp
void compile_kernel(Backend&, const api::CompileRequest&, const CallerOf<api::CompiledKernel>&);
void preview_prompt(Backend&, const api::PromptRequest&, const CallerOf<api::PromptPreview>&);

// queries.cpp
api::Status status(Backend&, const api::StatusRequest&);
api::Champion best(Backend&, const api::OneProblem&);
api::Record show(Backend&, const api::OneRecord&);
/// The first few kernels whose ids start so.
std::vector<Id> ids(Backend&, const api::OneRecord&);
api::Lineage lineage(Backend&, const api::OneRecord&);
std::vector<api::Island> islands(Backend&, const api::OneProblem&);

// pages.cpp
api::PageOf<api::KernelRow> list(Backend&, const api::ListRequest&);
api::PageOf<Idea> ideas(Backend&, const api::PageRequest&);
api::PageOf<api::Match> search(Backend&, const api::SearchRequest&);
api::PageOf<Event> log(Backend&, const api::LogRequest&);

// export.cpp
void export_kernel(Backend&, const api::ExportRequest&, const CallerOf<api::Export>&);
api::NoMembers exported(Backend&, const api::ExportedRequest&);

// reporting.cpp
void report(Backend&, const api::ReportRequest&, const CallerOf<api::Report>&);
void dataset_picks(Backend&, const api::DatasetRequest&, const CallerOf<api::DatasetPicks>&);
void dataset_rows(Backend&, const api::DatasetRowsRequest&, const CallerOf<Json>&);

// archive.cpp
/// A new folder beside the archive, through which files pass to and from a client: a hardened
/// service can reach no other. The client removes it; those left behind go after a day.
api::StagingFolder staging_folder(Backend&, const api::NoMembers&);
/// The request's `path`. Throws Error unless that is in such a folder.
std::filesystem::path staged_path(Backend&, const api::FileRequest&);
void backup(Backend&, const api::FileRequest&, const CallerOf<api::Backup>&);
void verify(Backend&, const api::NoMembers&, const CallerOf<api::ArchiveCheck>&);
void gc(Backend&, const api::NoMembers&, const CallerOf<api::Compaction>&);

// bundles.cpp
void bundle(Backend&, const api::FileRequest&, const CallerOf<std::vector<api::Bundled>>&);
void merge(Backend&, const api::FileRequest&, const CallerOf<std::vector<api::Merged>>&);
/// For a built-in problem that starts from its seeds. Returns notes for the user.
api::Lines load_shipped_champion(Backend&, const std::string& problem);

}  // namespace kevo::requests
