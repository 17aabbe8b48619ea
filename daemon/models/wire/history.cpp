#include "daemon/models/wire/history.hpp"

#include "util/json_codec.hpp"

namespace kevo::models {
namespace {

/// The note goes inside the last result. As a message of the user's, it would make several
/// providers drop the reasoning before it.
std::string result_text(const Reply& turn, const AgentCall& call) {
  return call.result.value() + (&call == &turn.calls.back() ? "\n\n" + turn.note : "");
}

Json declaration(const api::ToolInfo& tool, const char* schema_member) {
  return {{"name", tool.name},
          {"description", tool.description},
          {schema_member, Json::parse(tool.schema)}};
}

/// This request writes the cache up to the last of `ends`, and reads it up to the one before.
void mark_ends(Json& messages, const std::vector<std::size_t>& ends) {
  for (std::size_t i = ends.size() < 2 ? 0 : ends.size() - 2; i < ends.size(); ++i) {
    Json& content = messages[ends[i]]["content"];
    if (content.is_string()) content = Json::array({Json{{"type", "text"}, {"text", content}}});
    content.back()["cache_control"] = Json{{"type", "ephemeral"}};
  }
}

void add_anthropic_history(Json& body, const Dialogue& dialogue, bool marks_cache) {
  for (const api::ToolInfo& tool : dialogue.tools) {
    body["tools"].push_back(declaration(tool, "input_schema"));
  }
  Json& messages = body["messages"];
  const Json request{{"type", "text"}, {"text", messages.back()["content"]}};
  messages.back()["content"] = Json::array({request});
  std::vector<std::size_t> ends{messages.size() - 1};
  for (const Reply& turn : dialogue.turns) {
    messages.push_back(Json{{"role", "assistant"}, {"content", Json::parse(turn.native)}});
    Json results;
    for (const AgentCall& call : turn.calls) {
      results.push_back(Json{{"type", "tool_result"},
                             {"tool_use_id", call.id},
                             {"content", result_text(turn, call)},
                             {"is_error", call.is_error}});
    }
    ends.push_back(messages.size());
    messages.push_back(Json{{"role", "user"}, {"content", std::move(results)}});
  }
  if (marks_cache) mark_ends(messages, ends);
}

void add_chat_history(Json& body, const Dialogue& dialogue, bool marks_cache) {
  for (const api::ToolInfo& tool : dialogue.tools) {
    body["tools"].push_back(
        Json{{"type", "function"}, {"function", declaration(tool, "parameters")}});
  }
  Json& messages = body["messages"];
  std::vector<std::size_t> ends{messages.size() - 1};
  for (const Reply& turn : dialogue.turns) {
    messages.push_back(Json::parse(turn.native));
    for (const AgentCall& call : turn.calls) {
      messages.push_back(
          Json{{"role", "tool"}, {"tool_call_id", call.id}, {"content", result_text(turn, call)}});
    }
    ends.push_back(messages.size() - 1);
  }
  if (marks_cache) mark_ends(messages, ends);
}

void add_response_history(Json& body, const Prompt& prompt, const Dialogue& dialogue) {
  for (const api::ToolInfo& tool : dialogue.tools) {
    Json function = declaration(tool, "parameters");
    function["type"] = "function";
    function["strict"] = false;  // A strict schema can have no optional argument.
    body["tools"].push_back(std::move(function));
  }
  // Nothing is stored at the server, so the reasoning travels in the requests.
  body["include"] = Json::array({"reasoning.encrypted_content"});
  // The default mode caches up to the latest message, which is what the next turn reads.
  body.erase("prompt_cache_options");
  body["prompt_cache_key"] = prompt.id;
  Json& input = body["input"];
  if (input.is_string()) input = Json::array({Json{{"role", "user"}, {"content", prompt.request}}});
  for (const Reply& turn : dialogue.turns) {
    for (Json& item : Json::parse(turn.native)) input.push_back(std::move(item));
    for (const AgentCall& call : turn.calls) {
      input.push_back(Json{{"type", "function_call_output"},
                           {"call_id", call.id},
                           {"output", result_text(turn, call)}});
    }
  }
}

}  // namespace

void add_history(Json& body, Api api, const Prompt& prompt, const Dialogue& dialogue,
                 bool marks_cache) {
  if (api == Api::anthropic) return add_anthropic_history(body, dialogue, marks_cache);
  if (api == Api::openai_responses) return add_response_history(body, prompt, dialogue);
  add_chat_history(body, dialogue, marks_cache);
}

}  // namespace kevo::models
