#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "evo/vocabulary/prompt.hpp"

namespace kevo {

enum class Api { openai, openai_responses, anthropic, command, exchange };
constexpr auto names_of(Api) {
  return std::array{"openai", "openai-responses", "anthropic", "command", "exchange"};
}

/// Dollars for a million tokens.
struct Price {
  double input = 0;
  double output = 0;
};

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
  std::int64_t max_output_tokens = 16'000;
};

/// The `[budget]` table of kevo.toml. Every cap is hard; one that is not set does not apply.
struct BudgetSettings {
  std::optional<double> usd;
  std::optional<double> usd_per_day;
  std::optional<std::int64_t> tokens;
  std::optional<std::int64_t> tokens_per_day;
};

}  // namespace kevo
