// A Search with an archive in memory, for tests that play the daemon one call at a time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/benchmarks/simulation/records.hpp"

namespace kevo::test {

const Files& templates();
Problem cuda_problem(const std::string& name = "scale");
Validation hopper();

/// A kernel's source, made distinct by `name`.
std::string source_named(const std::string& name, const std::string& knob_lines = "");
std::string fenced(const std::string& source);
Judgement timed(double time_ms, const InstructionMix& instructions = {});

struct Rig {
  explicit Rig(const SearchSettings& chosen = {});

  Step keep(Step step);
  void restart();

  Step enter(const Problem& problem);
  /// Enters the problem, and judges and crowns its reference at 100 ms.
  Kernel begin(const Problem& problem = cuda_problem());
  /// Submits and judges a user's kernel.
  Kernel plant(const std::string& source, const Judgement& judgement,
               const std::string& problem = "scale");
  Step propose(const std::vector<std::string>& problems = {"scale"});
  /// The first ideas prompt proposed whose parent is this kernel.
  Prompt ideas_prompt_on(const Kernel& parent);
  Step reply(const Prompt& prompt, const std::string& text, Ending ending = Ending::complete);
  /// The kernel that answers a code prompt for the user's idea.
  Kernel implement(const std::string& idea, const std::string& source);
  Step judge(const Kernel& kernel, const Judgement& judgement);
  Step confirm(const Kernel& kernel, const Confirmation& confirmation);
  Step crown(const Kernel& kernel);
  /// Judges variants until tuning ends, and returns them.
  std::vector<Kernel> tune_out(double time_ms);

  std::optional<Id> contender() const;
  Id context(const std::string& problem = "scale") const;
  std::shared_ptr<const Standings> standings() const { return records.standings({}, context()); }
  /// The islands whose grids hold it.
  int holders(const Id& kernel, const std::string& problem = "scale") const;

  SearchSettings settings;
  Validation validation = hopper();
  std::vector<ModelChoice> models{
      {.name = "writer", .roles = {PromptKind::ideas, PromptKind::code, PromptKind::repair}}};
  simulation::Records records;
  std::map<std::string, Problem> entered;
  std::unique_ptr<Search> search;
  std::map<Id, Purpose> purposes;  ///< Of each kernel's latest job.
  Timestamp now = 1;
};

bool has(const std::string& text, std::string_view part);

/// The status of a shell command, whose output and errors go to `output`.
int run_shell(const std::string& command, std::string& output);

}  // namespace kevo::test
