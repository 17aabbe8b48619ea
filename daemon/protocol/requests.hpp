// What a client may send. methods.hpp says which request takes which.
#pragma once

#include "daemon/protocol/kernels.hpp"

namespace kevo::api {

struct NoMembers {
  void members(auto& /*codec*/) {}
};

/// A problem's name or, since kevod reads no file of its client's, a folder with its files.
struct ProblemRef {
  std::string name;  ///< With `files`, the folder's path.
  std::optional<Files> files;
};
KEVO_DECLARE_JSON(ProblemRef);
using ProblemRefs = std::vector<ProblemRef>;

struct OneProblem {
  ProblemRef problem;
  KEVO_MEMBERS(problem)
};

struct SomeProblems {
  ProblemRefs problems;  ///< All, if it is empty.
  KEVO_MEMBERS(problems)
};

struct OneRecord {
  ProblemRef id;  ///< The start of an id, or a problem, which stands for its champion.
  KEVO_MEMBERS(id)
};

struct StatusRequest {
  ProblemRefs problems;
  bool live = false;
  KEVO_MEMBERS(problems, live)
};

struct AddRequest {
  ProblemRefs problems;
  std::optional<bool> seeds;
  KEVO_MEMBERS(problems, seeds)
};

struct RunRequest {
  AddRequest add;
  std::optional<double> seconds;
  bool until_idle = false;
  bool screen_only = false;
  std::optional<std::string> model;
  std::optional<std::string> price;
  std::string effort;
  std::vector<std::string> headers;
  std::optional<double> budget_usd;
  bool past_floor = false;
  std::optional<std::size_t> turns;
  KEVO_MEMBERS(flat(add), seconds, until_idle, screen_only, model, price, effort, headers,
               budget_usd, past_floor, turns)
};

/// A kernel, an idea or both.
struct Submission {
  ProblemRef problem;
  std::string source;
  std::string idea;
  KEVO_MEMBERS(problem, source, idea)
};

/// For `reject` and `pin`.
struct OverruleRequest {
  ProblemRef id;
  bool undo = false;
  std::string reason;
  KEVO_MEMBERS(id, undo, reason)
};

struct RemoveRequest {
  ProblemRefs problems;
  bool undo = false;
  KEVO_MEMBERS(problems, undo)
};

struct RaceRequest {
  ProblemRef id;
  std::optional<ProblemRef> rival;  ///< The champion, unless it is set.
  KEVO_MEMBERS(id, rival)
};

struct TellRequest {
  Id id;
  std::string reply;
  bool force = false;                 ///< Take it even if it holds no idea or kernel.
  std::optional<std::size_t> tokens;  ///< Of output, reasoning included; else they are estimated.
  KEVO_MEMBERS(id, reply, force, tokens)
};

constexpr std::size_t max_page_size = 200;

struct PageRequest {
  ProblemRef problem;
  std::size_t limit = max_page_size;
  std::string after;  ///< The `next` of the page before.
  KEVO_MEMBERS(problem, limit, after)
};

struct LogRequest {
  ProblemRefs problems;
  Timestamp since = 0;
  std::size_t limit = max_page_size;
  std::string after;
  KEVO_MEMBERS(problems, since, limit, after)
};

/// A kernel passes if it meets every member that is set.
struct Filter {
  std::optional<Verdict> verdict;
  std::optional<Origin> origin;
  std::string model;
  Timestamp since = 0;
  KEVO_MEMBERS(verdict, origin, model, since)
};

struct ListRequest : PageRequest {
  Filter filter;
  std::optional<int> island;
  std::optional<Id> idea;
  std::optional<std::string> device;
  bool fastest = false;
  KEVO_MEMBERS(flat<PageRequest>(*this), flat(filter), island, idea, device, fastest)
};

struct SearchRequest : PageRequest {
  std::string text;
  std::string in;  ///< "ideas", "sources", or empty for both.
  KEVO_MEMBERS(flat<PageRequest>(*this), text, in)
};

struct ExportRequest {
  ProblemRef problem;  ///< Or the start of a kernel's id.
  std::string format = "cmake";
  std::optional<std::string> fallback;  ///< "reference", or the start of an id.
  bool check = false;
  KEVO_MEMBERS(problem, format, fallback, check)
};

/// Says that a client has written an export.
struct ExportedRequest {
  std::vector<Id> kernels;
  std::string folder;  ///< Absolute.
  KEVO_MEMBERS(kernels, folder)
};

struct ReportRequest {
  ProblemRefs problems;
  Timestamp since = 0;
  KEVO_MEMBERS(problems, since)
};

struct DatasetRequest {
  ProblemRefs problems;
  Filter filter;
  bool pairs = false;
  /// Of a kernel over its parent; in a pair, of the chosen over the rejected.
  std::optional<double> min_gain;
  KEVO_MEMBERS(problems, flat(filter), pairs, min_gain)
};

/// Names one row of a dataset. It travels as one string, which is far quicker than an object.
struct DatasetPick {
  Id context;
  Id kernel;
  Id better;  ///< In a pair, the sibling that is preferred to it.
};
KEVO_DECLARE_JSON(DatasetPick);

struct DatasetRowsRequest {
  ProblemRef problem;
  std::vector<DatasetPick> picks;
  KEVO_MEMBERS(problem, picks)
};

/// For `backup`, `bundle` and `merge`.
struct FileRequest {
  std::string path;  ///< In a staging folder.
  ProblemRefs problems;
  bool champions = false;
  bool any_architecture = false;
  bool trust = false;  ///< Add problems whose code runs outside the sandbox.
  KEVO_MEMBERS(path, problems, champions, any_architecture, trust)
};

struct DevicesRequest {
  std::vector<Target> targets{Target::cuda, Target::cpu};
  KEVO_MEMBERS(targets)
};

}  // namespace kevo::api
