// Every request of the control protocol: its `command`, its members and its reply.
#pragma once

#include "daemon/protocol/previews.hpp"
#include "daemon/protocol/replies.hpp"
#include "daemon/protocol/report.hpp"
#include "daemon/protocol/requests.hpp"
#include "daemon/protocol/status.hpp"
#include "daemon/protocol/tools.hpp"

namespace kevo::api {

template <class Request, class Result>
struct Method {
  const char* command;
};

constexpr Method<NoMembers, DaemonState> ping{"ping"};
constexpr Method<NoMembers, DaemonState> stop{"stop"};
constexpr Method<NoMembers, DaemonState> leave{"leave"};
constexpr Method<NoMembers, DaemonState> finish{"finish"};
constexpr Method<NoMembers, DaemonState> hand_over{"hand_over"};

constexpr Method<AddRequest, std::vector<ProblemStatus>> add{"add"};
constexpr Method<RunRequest, Summary> run{"run"};
constexpr Method<SomeProblems, ProblemsChanged> pause{"pause"};
constexpr Method<SomeProblems, ProblemsChanged> resume{"resume"};
constexpr Method<Submission, Checked> check{"check"};
constexpr Method<Submission, Submitted> submit{"submit"};
constexpr Method<Submission, Submitted> suggest{"suggest"};
constexpr Method<SomeProblems, std::vector<PromptDetails>> ask{"ask"};
constexpr Method<TellRequest, Told> tell{"tell"};

constexpr Method<ToolsRequest, std::vector<ToolInfo>> tools{"tools"};
constexpr Method<ToolCall, ToolResult> call_tool{"call_tool"};
constexpr Method<CompileRequest, CompiledKernel> compile_kernel{"compile"};
constexpr Method<PromptRequest, PromptPreview> preview_prompt{"prompt"};

constexpr Method<OverruleRequest, Overruled> reject{"reject"};
constexpr Method<OverruleRequest, Overruled> pin{"pin"};
constexpr Method<RemoveRequest, ProblemsChanged> remove{"remove"};
constexpr Method<RaceRequest, Raced> race{"race"};

constexpr Method<StatusRequest, Status> status{"status"};
constexpr Method<OneProblem, Champion> best{"best"};
constexpr Method<OneRecord, Record> show{"show"};
constexpr Method<OneRecord, std::vector<Id>> ids{"ids"};
constexpr Method<OneRecord, Lineage> lineage{"lineage"};
constexpr Method<OneProblem, std::vector<Island>> islands{"islands"};
constexpr Method<ListRequest, PageOf<KernelRow>> list{"list"};
constexpr Method<PageRequest, PageOf<Idea>> ideas{"ideas"};
constexpr Method<SearchRequest, PageOf<Match>> search{"search"};
constexpr Method<LogRequest, PageOf<Event>> log{"log"};

constexpr Method<ExportRequest, Export> export_kernel{"export"};
constexpr Method<ExportedRequest, NoMembers> exported{"exported"};
constexpr Method<ReportRequest, Report> report{"report"};
using DatasetPicks = std::map<std::string, std::vector<DatasetPick>>;  ///< By problem.
constexpr Method<DatasetRequest, DatasetPicks> dataset_picks{"dataset_picks"};
constexpr Method<DatasetRowsRequest, Json> dataset_rows{"dataset_rows"};

constexpr Method<NoMembers, StagingFolder> staging_folder{"transit"};
constexpr Method<FileRequest, Backup> backup{"backup"};
constexpr Method<FileRequest, std::vector<Bundled>> bundle{"bundle"};
constexpr Method<FileRequest, std::vector<Merged>> merge{"merge"};
constexpr Method<NoMembers, ArchiveCheck> verify{"verify"};
constexpr Method<NoMembers, Compaction> gc{"gc"};
constexpr Method<DevicesRequest, std::vector<Device>> devices{"devices"};
constexpr Method<NoMembers, std::vector<Finding>> doctor{"doctor"};

}  // namespace kevo::api
