#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "evo/types/prompt.hpp"

namespace kevo {

enum class Api { openai, openai_responses, anthropic, command, exchange };
constexpr auto names_of(Api) {
  return std::array{"openai", "openai-responses", "anthropic", "command", "exchange"};
}

/// A command whose flags and output kevod knows, and which calls kevo's tools on its own.
enum class CodingAgent { claude_code, codex };
constexpr auto names_of(CodingAgent) {
  return std::array{"claude-code", "codex"};
}

/// Dollars for a million tokens.
struct Price {
  double input = 0;
  double output = 0;
  std::optional<double> cached_input;  ///< If it is not set, cache reads count as other input.

  bool operator==(const Price&) const = default;
};

/// The name under which a Chat Completions server takes the cap on output. Some ignore the other.
enum class CapField { max_tokens, max_completion_tokens };
constexpr auto names_of(CapField) {
  return std::array{"max_tokens", "max_completion_tokens"};
}

/// Under this cap on output, a model that reasons seldom finishes a kernel.
constexpr std::int64_t min_reasoning_tokens = 16'000;

constexpr int max_turns = 200;

/// One `[[models]]` entry of kevo.toml.
struct ModelSettings {
  std::string name;
  Api api = Api::openai;
  std::string url;
  std::string key_env;
  std::vector<std::string> command;
  std::optional<Price> usd_per_mtok;
  std::vector<PromptKind> roles{PromptKind::ideas, PromptKind::code, PromptKind::repair};
  int concurrency = 4;  ///< Calls at once; for the exchange, ideas prompts open for each problem.
  std::int64_t context_tokens = 128'000;
  std::int64_t max_output_tokens = 64'000;  ///< Of a first try.
  int cap_raises = 2;                       ///< How often a truncated reply may double that.
  double deadline_seconds = 3600;           ///< For one call, with all its retries.
  std::string model;                        ///< What the provider calls it, if that is not `name`.
  std::string effort;
  std::optional<double> temperature;
  std::optional<CapField> cap_field;  ///< If it is not set, the URL decides.
  std::string extra_json;             ///< An object whose members are added to each request.
  std::vector<std::string> headers;   ///< Each as "Name: value".
  /// Whether requests mark the prompt's stable part for caching. If not set, Anthropic's do.
  std::optional<bool> mark_cache;
  int turns = 1;  ///< For a prompt for code. With more than one, the model is an agent.
  std::optional<CodingAgent> coding_agent;

  bool operator==(const ModelSettings&) const = default;
};

/// The `[budget]` table of kevo.toml. Every cap is hard; one that is not set does not apply.
struct BudgetSettings {
  std::optional<double> usd;
  std::optional<double> usd_per_day;
  std::optional<std::int64_t> tokens;
  std::optional<std::int64_t> tokens_per_day;
  double usd_without_kernel = 5;  ///< For each model, since its last kernel that compiled.
  double usd_without_gain = 10;   ///< For each problem, before its rounds slow down.
  bool stop_at_floor = true;
  bool usd_from_flag = false;  ///< `usd` comes from `kevo run --budget`.

  bool operator==(const BudgetSettings&) const = default;
};

/// How it answers a prompt for code.
ToolUse tool_use_of(const ModelSettings& model);

/// Whether it has a price above zero, or has none but takes a key on another machine.
bool costs_money(const ModelSettings& model);

/// Whether the budget caps money, but calls to this model could not be counted against it.
bool lacks_price(const ModelSettings& model, const BudgetSettings& budget);

/// The cause and the fix if the model costs money and the budget has no cap. Or empty.
std::string missing_budget(const ModelSettings& model, const BudgetSettings& budget);

}  // namespace kevo
