#include "daemon/models/coding_agents/invocation.hpp"

#include <fmt/format.h>

#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::models {
namespace {

/// Turns in which to hear that the calls have run out, and to say what was learned.
constexpr int closing_turns = 3;

/// How `kevo mcp` is started.
struct ToolServer {
  std::string program;
  std::vector<std::string> arguments;
  std::string home;
};

void append(Invocation& invocation, std::initializer_list<std::string> arguments) {
  invocation.arguments.insert(invocation.arguments.end(), arguments);
}

void set_variable(Invocation& invocation, const std::string& name, const std::string& value) {
  std::erase_if(invocation.environment,
                [&](const std::string& entry) { return entry.starts_with(name + '='); });
  invocation.environment.push_back(name + '=' + value);
}

/// A program may prefer a key to the user's subscription, and no budget would limit that spending.
void drop_keys(Invocation& invocation, const ModelSettings& model) {
  std::erase_if(invocation.environment, [&](const std::string& entry) {
    const std::string_view name = split(entry, '=').front();
    return name != model.key_env && (name.ends_with("_API_KEY") || name == "ANTHROPIC_AUTH_TOKEN");
  });
}

void invoke_claude_code(const ModelSettings& model, const Prompt& prompt,
                        const std::optional<ToolServer>& server,
                        const std::filesystem::path& scratch, Invocation& invocation) {
  append(invocation, {"--print", "--output-format=stream-json", "--verbose",
                      "--tools=", "--permission-mode=dontAsk",
                      "--setting-sources=", "--strict-mcp-config", "--disable-slash-commands",
                      "--no-session-persistence", "--system-prompt-file=system.md"});
  invocation.files["system.md"] = prompt.stable;
  invocation.input = prompt.request;
  // Or else an @PATH in the prompt, most of which a model wrote, would bring in that file.
  set_variable(invocation, "CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
  // It keeps logs for each working folder, which would pile up.
  set_variable(invocation, "XDG_CACHE_HOME", scratch);
  if (!model.effort.empty()) append(invocation, {"--effort=" + model.effort});
  if (!server) return;

  Json config;
  config["mcpServers"]["kevo"] = {{"command", server->program},
                                  {"args", server->arguments},
                                  {"env", {{"KEVO_HOME", server->home}}},
                                  {"alwaysLoad", true}};
  invocation.files["mcp.json"] = to_text(config);
  append(invocation, {"--mcp-config=mcp.json", "--allowedTools=mcp__kevo",
                      fmt::format("--max-turns={}", prompt.turns + closing_turns)});
}

void invoke_codex(const ModelSettings& model, const Prompt& prompt,
                  const std::optional<ToolServer>& server, Invocation& invocation) {
  // JSON's strings, and its lists of them, are TOML too.
  const auto set = [&](const std::string& key, const Json& value) {
    append(invocation, {"--config", key + '=' + to_text(value)});
  };
  append(invocation, {"exec", "--json", "--ephemeral", "--skip-git-repo-check",
                      "--ignore-user-config", "--sandbox=read-only"});
  set("web_search", "disabled");
  set("project_doc_max_bytes", 0);
  // Unlike --disable, this passes over a feature that the installed version does not know.
  for (const std::string feature :
       {"shell_tool", "unified_exec", "view_image", "apps", "plugins", "hooks", "multi_agent",
        "image_generation", "browser_use", "computer_use", "goals"}) {
    set("features." + feature, false);
  }
  if (!model.effort.empty()) set("model_reasoning_effort", model.effort);
  invocation.input = prompt.text();
  if (!server) return;

  // Codex may keep a server's tools out of sight until the model looks for them.
  invocation.input +=
      "\n\nThe tools are those of the MCP server `kevo`. You have no shell or files.\n";
  set("mcp_servers.kevo.command", server->program);
  set("mcp_servers.kevo.args", server->arguments);
  set("mcp_servers.kevo.env.KEVO_HOME", server->home);
  set("mcp_servers.kevo.required", true);
  set("mcp_servers.kevo.tool_timeout_sec", model.deadline_seconds);
  set("mcp_servers.kevo.default_tools_approval_mode", "approve");
}

}  // namespace

Invocation invocation_of(const ModelSettings& model, const Prompt& prompt,
                         std::vector<std::string> environment, const Folders& folders,
                         const std::filesystem::path& scratch) {
  Invocation invocation{.environment = std::move(environment)};
  drop_keys(invocation, model);
  std::optional<ToolServer> server;
  if (prompt.tool_use == ToolUse::own) {
    server = ToolServer{.program = folders.programs / "kevo",
                        .arguments = {"mcp", prompt.problem, "--prompt=" + prompt.id,
                                      fmt::format("--calls={}", prompt.turns)},
                        .home = folders.state};
  }
  if (model.coding_agent == CodingAgent::codex) {
    invoke_codex(model, prompt, server, invocation);
  } else {
    invoke_claude_code(model, prompt, server, scratch, invocation);
  }
  if (!model.model.empty()) append(invocation, {"--model=" + model.model});
  return invocation;
}

}  // namespace kevo::models
