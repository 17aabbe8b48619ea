// `kevo mcp`: the server on standard input and output.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "cli/commands/commands.hpp"
#include "cli/mcp/toolbox.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

/// Takes a standard stream for the protocol alone. Other code, and children, get `substitute`.
Descriptor take_stream(int number, int substitute) {
  Descriptor taken(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!taken || dup2(substitute, number) < 0) throw_system_error("cannot use a standard stream");
  return taken;
}

std::string skill() {
  return read_file(locate_folders().data() / "skills/kevo/SKILL.md");
}

/// The skill without its front matter, so that an agent needs nothing but the server.
std::string instructions() {
  constexpr std::string_view rule = "\n---\n";
  const std::string text = skill();
  return std::string(trim(std::string_view(text).substr(text.find(rule) + rule.size())));
}

mcp::Toolbox toolbox_for(const Invocation& invocation) {
  const std::string prompt = invocation.text("prompt").value_or("");
  const std::optional<std::size_t> calls = invocation.whole_number("calls");
  if (!invocation.has("prompt") && !calls) return mcp::Toolbox(problem_refs(invocation.words));
  if (prompt.empty() || !calls || invocation.words.size() != 1) {
    throw UsageError("--prompt and --calls go together, with one PROBLEM");
  }
  return mcp::Toolbox(mcp::Branch{invocation.words[0], prompt, static_cast<std::int64_t>(*calls)});
}

int serve_mcp(const Invocation& invocation) {
  if (invocation.has("skill")) return finish(invocation, {{"skill", skill()}}, skill());
  if (isatty(STDIN_FILENO) == 1) {
    throw UsageError("your coding agent starts this command: `claude mcp add kevo -- kevo mcp`");
  }
  const Descriptor input = take_stream(STDIN_FILENO, dev_null().get());
  const Descriptor output = take_stream(STDOUT_FILENO, STDERR_FILENO);
  std::signal(SIGPIPE, SIG_IGN);

  mcp::Toolbox toolbox = toolbox_for(invocation);
  std::atomic<bool> heard = true;
  mcp::Server server({.version = KEVO_VERSION,
                      .instructions = invocation.has("prompt") ? "" : instructions(),
                      .list = [&] { return toolbox.list(); },
                      .call = [&](const mcp::Call& call) { return toolbox.call(call); }},
                     [&](const std::string& line) {
                       try {
                         write_all(output.get(), line);
                       } catch (const Error&) {
                         heard = false;
                       }
                     });
  for (std::string bytes; heard && read_some(input.get(), bytes); bytes.clear()) {
    server.receive(bytes);
  }
  return exit_done;
}

}  // namespace

Commands mcp_commands() {
  return {
      {.usage = "mcp [PROBLEM...]",
       .summary = "Give your coding agent kevo's tools, by the Model Context Protocol",
       .details = "The agent starts this command, and talks to it on standard input and output. It "
                  "adds the problems and offers only those; with none, it offers every added one. "
                  "It reads kernels and writes exports only under the folder where it starts. To "
                  "set it up, "
                  "run `claude mcp add kevo -- kevo mcp`, or the same with codex.",
       .example = "kevo mcp softmax layernorm",
       .options = {{"skill", "", "print the skill file, which tells an agent how to use the tools"},
                   {"prompt", "ID", "for kevod: serve an agent that works on this prompt"},
                   {"calls", "N", "for kevod: allow that agent this many tool calls"}},
       .run = serve_mcp},
  };
}

}  // namespace kevo::cli
