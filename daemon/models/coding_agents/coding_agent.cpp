#include "daemon/models/coding_agents/coding_agent.hpp"

#include "daemon/models/coding_agents/invocation.hpp"
#include "daemon/models/coding_agents/transcript.hpp"
#include "daemon/process/guarded_command.hpp"
#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::models {
namespace {

/// `kevo mcp` refuses calls past a branch's limit. After this many more, the agent is stopped.
constexpr int max_refused_calls = 8;
/// For a program that has given its answer, to end by itself. It may be saving its login.
constexpr double seconds_to_exit = 5;

GuardedCommand start_in(const std::filesystem::path& scratch, const ModelSettings& model,
                        const Prompt& prompt, std::vector<std::string> environment) {
  const auto program = find_program(model.command.at(0));
  if (!program) throw Error("there is no program " + model.command[0] + " on kevod's PATH");
  const Invocation invocation =
      invocation_of(model, prompt, std::move(environment), locate_folders(), scratch);
  write_files(scratch, invocation.files);
  // posix_spawn can change the folder only since glibc 2.29.
  std::vector<std::string> words{"/bin/sh", "-c", R"(cd "$0" && exec "$@")", scratch,
                                 absolute(*program)};
  words.insert(words.end(), model.command.begin() + 1, model.command.end());
  words.insert(words.end(), invocation.arguments.begin(), invocation.arguments.end());
  return {words, invocation.environment, invocation.input};
}

class CodingAgentRun : public Attempt {
 public:
  CodingAgentRun(const ModelSettings& model, const Prompt& prompt,
                 std::vector<std::string> environment)
      : max_calls_(prompt.turns + max_refused_calls),
        transcript_(model.coding_agent.value()),
        command_(start_in(scratch_.path(), model, prompt, std::move(environment))) {}

  bool poll() override {
    const bool ended = command_.poll();
    transcript_.read(command_.output());
    if (transcript_.outcome() && !exit_by_) exit_by_ = seconds_from_now(seconds_to_exit);
    return ended || is_looping() || (exit_by_ && Clock::now() > *exit_by_);
  }

  Outcome finish(std::string_view interruption) override {
    if (transcript_.outcome()) return *transcript_.outcome();
    if (is_looping()) {
      return {.result = Result::interrupted, .detail = "it went on past its limit on tool calls"};
    }
    const bool ended = command_.status() || command_.overflowed();
    std::string why = ended ? "the program " + command_.ending() : std::string(interruption);
    // As when its version lacks a flag.
    if (ended && !transcript_.has_begun()) return free_failure(Result::not_found, std::move(why));
    // The kernels that it tried are in the archive, so its work is not done again.
    const bool has_worked = transcript_.tool_calls() > 0;
    return {.result = has_worked ? Result::interrupted : Result::transient,
            .detail = std::move(why)};
  }

 private:
  bool is_looping() const { return transcript_.tool_calls() > max_calls_; }

  int max_calls_;
  std::optional<Deadline> exit_by_;
  Transcript transcript_;
  ScratchFolder scratch_;
  GuardedCommand command_;  ///< Last, so that it has ended when its folder is removed.
};

}  // namespace

std::unique_ptr<Attempt> run_coding_agent(const ModelSettings& model, const Prompt& prompt,
                                          std::vector<std::string> environment) {
  return std::make_unique<CodingAgentRun>(model, prompt, std::move(environment));
}

}  // namespace kevo::models
