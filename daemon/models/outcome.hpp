// What came of one attempt at a call, whichever API carried it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "evo/types/prompt.hpp"

namespace kevo::models {

struct Usage {
  std::int64_t input = 0;  ///< All of it, cache reads and writes included.
  std::int64_t cache_reads = 0;
  std::int64_t cache_writes = 0;
  std::int64_t output = 0;  ///< Reasoning included.
  double stated_usd = 0;    ///< The charge, where the server states one.
};

enum class Result {
  complete,
  truncated,    ///< By the cap on output.
  interrupted,  ///< Ended early for another reason, so a higher cap would not help.
  refused,      ///< The model declined to answer.
  rejected,     ///< The same request would fail again.
  transient,    ///< The same request may well work later.
  unreachable,  ///< Nothing was sent.
  bad_key,
  no_credit,
  not_found,  ///< No such model, endpoint or program.
};

struct Outcome {
  Result result = Result::transient;
  std::string text;
  std::string detail;  ///< May quote the server at any length, keys and all.
  std::optional<Usage>
      usage;  ///< Unset where it is unknown: the attempt then costs its worst case.
  std::int64_t retry_after_ms = 0;
  bool blames_cap = false;       ///< It was rejected, and may pass with a lower cap on output.
  std::vector<AgentCall> calls;  ///< This and the next only if it is complete and calls tools.
  std::string native;
};

/// A failure for which nothing is billed.
inline Outcome free_failure(Result result, std::string detail) {
  return {.result = result, .detail = std::move(detail), .usage = Usage{}};
}

}  // namespace kevo::models
