#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "util/id.hpp"
#include "util/names.hpp"

namespace kevo {

enum class PromptKind { ideas, code, repair };
constexpr auto names_of(PromptKind) {
  return std::array{"ideas", "code", "repair"};
}

/// How a model answers a prompt for code: with one reply, in a conversation whose tool calls kevod
/// carries out, or as a program that calls the tools on its own.
enum class ToolUse { none, conversation, own };
constexpr auto names_of(ToolUse) {
  return std::array{"none", "conversation", "own"};
}

/// A question to a model. It is open until a reply is archived, or its conversation ends.
struct Prompt {
  Id id;
  std::string problem;
  PromptKind kind = PromptKind::ideas;
  std::string model;    ///< The configured model that should answer.
  std::string stable;   ///< The same for every prompt of the problem, so that providers cache it.
  std::string request;  ///< The rest.
  Id idea;              ///< For code and repair.
  Id kernel;            ///< The parent; for repair, the kernel that failed.
  int island = 0;
  std::string notes;  ///< Whatever else the search needs when the reply comes; opaque to others.
  Timestamp created = 0;
  ToolUse tool_use = ToolUse::none;
  int turns = 1;  ///< The most that its conversation may take.

  std::string text() const { return stable + "\n\n" + request; }
};

enum class Ending { complete, truncated, refused, failed };
constexpr auto names_of(Ending) {
  return std::array{"complete", "truncated", "refused", "failed"};
}

/// A model's call of a tool, and what came of it.
struct AgentCall {
  std::string id;  ///< The provider's.
  std::string tool;
  std::string arguments;              ///< JSON as the model wrote it, which may be broken.
  std::optional<std::string> result;  ///< Unset until the call has been carried out.
  bool is_error = false;
  Id kernel;           ///< The one that it worked on.
  double time_ms = 0;  ///< That kernel's screening time, if it is right.
};

/// The answer to a prompt, or one turn of its conversation.
struct Reply {
  Id prompt;
  std::string model;
  std::string text;
  Ending ending = Ending::complete;
  std::string detail;  ///< Why, when the ending is not `complete`.
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  double usd = 0;
  Timestamp created = 0;

  int turn = 0;  ///< Counts from 1. It is 0 for a single reply, which has none of the rest.
  std::vector<AgentCall> calls;
  std::string form;    ///< What `native` is written for: an HTTP API's name, or "text".
  std::string native;  ///< The turn as the model must get it back, with its signed reasoning.
  std::string note;    ///< Follows the results. Empty until another turn may be asked for.
};

}  // namespace kevo
