#include "daemon/tools/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "util/nearest_name.hpp"
#include "util/printable.hpp"

namespace kevo::tools {
namespace {

/// Each may hold a thread.
constexpr std::ptrdiff_t max_open_calls = 256;

const Tool& tool_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Tool& tool : all_tools()) {
    if (tool.name == name) return tool;
    names.push_back(tool.name);
  }
  const std::string quoted = headline(name, 40);
  throw Error(fmt::format("unknown tool '{}'; {}", quoted, name_advice(quoted, names)));
}

Parameters parameters_of(const Tool& tool, bool must_name_problem) {
  Parameters parameters = tool.parameters;
  if (tool.has_problem) {
    parameters.insert(parameters.begin(),
                      {"problem", Kind::text, "A name that `problems` lists.", must_name_problem});
  }
  return parameters;
}

ProblemNames usable_problems(const SearchStore& store, const ProblemNames& allowed) {
  ProblemNames names;
  for (const auto& [name, added] : store.problems()) {
    const bool is_allowed = allowed.empty() || std::ranges::count(allowed, name) > 0;
    if (is_allowed && !added.record.removed) names.push_back(name);
  }
  return names;
}

void require_usable(const Call& call) {
  if (std::ranges::count(call.problems, call.problem) > 0) return;
  throw Error(fmt::format("you have no problem called '{}'. {}", headline(call.problem, 100),
                          call.problems.empty()
                              ? "The user adds one with `kevo add PROBLEM`"
                              : fmt::format("Give one of: {}", fmt::join(call.problems, ", "))));
}

/// Kernels link to what it names, so all of that must be in the archive.
api::Attribution completed(api::Attribution by, const Call& call) {
  const auto checked = [&](const auto& record, const char* kind, const Id& id) {
    if (record && record->problem == call.problem) return *record;
    throw Error(fmt::format("{} has no {} '{}'", call.problem, kind, headline(id, 40)));
  };
  if (!by.prompt.empty()) {
    const Prompt prompt = checked(call.archive().prompt(by.prompt), "prompt", by.prompt);
    if (by.model.empty()) by.model = prompt.model;
    if (by.idea.empty()) by.idea = prompt.idea;
    if (by.parent.empty()) by.parent = prompt.kernel;
    if (by.conversation.empty()) by.conversation = prompt.id;
    by.island = prompt.island;
  }
  if (!by.idea.empty()) checked(call.archive().idea(by.idea), "idea", by.idea);
  if (!by.parent.empty()) checked(call.archive().kernel(by.parent), "kernel", by.parent);
  const auto label = [](const std::string& text, const char* otherwise) {
    const std::string line = headline(printable(text), 100);
    return line.empty() ? otherwise : line;
  };
  by.model = label(by.model, "agent");
  by.conversation = label(by.conversation, "outside");
  by.island = std::clamp(by.island, 0, call.store().settings().islands - 1);
  return by;
}

}  // namespace

const std::vector<Tool>& all_tools() {
  static const std::vector<Tool> tools = [] {
    std::vector<Tool> all;
    for (const auto part : {reading_tools, running_tools, tuning_tools, submitting_tools}) {
      std::ranges::move(part(), std::back_inserter(all));
    }
    return all;
  }();
  return tools;
}

Table::Table(EventLoop& loop, Scheduler& scheduler)
    : loop_(loop), scheduler_(scheduler), devices_(scheduler) {
  scheduler.use_tools(*this);
}

std::vector<api::ToolInfo> Table::list(const api::ToolsRequest& request) const {
  std::vector<api::ToolInfo> listed;
  for (const Tool& tool : all_tools()) {
    if (request.one_problem && !tool.has_problem) continue;
    listed.push_back({tool.name, tool.description,
                      schema_of(request.one_problem ? tool.parameters : parameters_of(tool, true)),
                      tool.read_only});
  }
  return listed;
}

void Table::call(const api::ToolCall& request, ToolCaller caller) {
  Call& call = calls_.emplace_back(loop_, scheduler_, devices_, std::move(caller));
  call.attempt([&] {
    if (std::ranges::count(calls_, false, &Call::finished) > max_open_calls) {
      throw Error("too many calls are in progress. Wait for their results");
    }
    const Tool& tool = tool_named(request.tool);
    const bool is_bound = request.problems.size() == 1;
    call.arguments = read_arguments(parameters_of(tool, !is_bound), request.arguments);
    call.problems = usable_problems(scheduler_.store(), request.problems);
    if (tool.has_problem) {
      call.problem = call.arguments.get("problem", is_bound ? request.problems[0] : std::string());
      require_usable(call);
      call.by = completed(request.by, call);
    }
    tool.run(call);
  });
}

bool Table::has_device(const std::string& problem) try {
  return devices_.ready(problem);
} catch (const DeviceAbsent&) {
  return false;
}

void Table::advance() {
  for (Call& call : calls_) call.advance();
  calls_.remove_if([](const Call& call) { return call.finished(); });
}

}  // namespace kevo::tools
